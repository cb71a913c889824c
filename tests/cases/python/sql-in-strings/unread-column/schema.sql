create table orders (
  id int,
  user_id int,
  total int,
  remark text
);
