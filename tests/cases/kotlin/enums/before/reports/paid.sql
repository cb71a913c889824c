select count(*) from orders where state = 'PAID' and speed = 1;
