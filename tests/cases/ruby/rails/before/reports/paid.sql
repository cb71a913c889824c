select count(*) from orders where state = 1;
