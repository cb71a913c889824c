select sum(total) as revenue from shop_order;
