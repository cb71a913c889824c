select sum(total) as revenue
from orders
