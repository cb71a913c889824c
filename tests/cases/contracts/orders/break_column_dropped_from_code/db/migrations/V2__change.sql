alter table orders drop column coupon;
