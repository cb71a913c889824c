"""The names that libraries and platforms give their own objects, which a repository uses and never declares."""

from downwind.sources.code.words import bare

_EVERYDAY = frozenset(
    """
    id key uid uuid name names type kind value values data body text title label path url uri href host port domain
    status state code message error errors reason result results response request headers params query method scheme
    user username password email token secret role scope scopes groups session owner author account profile address
    date time timestamp year month day days hour minute second seconds duration timeout interval timezone start end
    created updated modified deleted expires count total size length width height limit offset index position order
    level priority version format content description summary comment comments source target origin parent children
    items keys tags meta metadata config options settings args context location language locale encoding mode color
    style image icon file files filename active enabled disabled hidden visible public private default required
    checked selected number amount currency price page next previous link links hash search filter fields model object
    action event events subject sender topic partition group job task queue schedule handler client server app view
    statuscode statustext contenttype contentlength mimetype mediatype useragent ipaddress remoteaddr hostname
    filesize filepath filetype displayname fullname firstname lastname givenname familyname phonenumber avatarurl
    imageurl baseurl callbackurl redirecturi redirecturl accesstoken refreshtoken idtoken tokentype apikey clientid
    clientsecret publickey privatekey expiresat expiresin createdat updatedat deletedat lastmodified lastlogin
    starttime endtime startdate enddate isactive isadmin isstaff issuperuser isdefault isvalid isloading readonly
    userid requestid sessionid taskid jobid messageid customerid accountid errormessage errorcode exitcode pagesize
    classname tagname emailverified countrycode postalcode maxage
    """.split()
)


def is_everyday(name: str) -> bool:
    return bare(name) in _EVERYDAY
