alter table orders alter column status type varchar(64);
