select count(*) from "Orders" where "State" = 'Paid' and "Speed" = 2;
