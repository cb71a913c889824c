alter table orders rename column user_id to account_id;
