create view revenue as
select user_id, sum(amount) as total
from orders
group by user_id;
