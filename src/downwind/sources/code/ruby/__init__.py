"""The front end for Ruby, with the templates that hold it."""

from downwind.sources.code.front_ends import FrontEnd

FRONT_END = FrontEnd(
    "ruby",
    "Ruby",
    (
        ".rb",
        ".rake",
        ".erb",
        ".haml",
        ".slim",
        ".jbuilder",
        ".builder",
        ".rabl",
        ".rsb",
        ".jb",
        ".prawn",
        ".axlsx",
        ".html.arb",
    ),
    r"_pb\.rb$|(?:^|/)(?:sorbet|lib/(?:\w+/)*templates)/",
    generated=tuple(
        "{}? {}! {}= {}_changed? {}_change {}_was {}_will_change! {}_previously_changed? {}_previous_change "
        "{}_previously_was {}_before_last_save {}_in_database {}_before_type_cast saved_change_to_{} "
        "saved_change_to_{}? will_save_change_to_{}? restore_{}! find_by_{} find_by_{}! "
        "{}_change_to_be_saved {}_came_from_user? clear_{}_change {}_eq {}_cont".split()
    ),
    has_imports=False,
)
