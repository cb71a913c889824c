select sum("Total") as revenue from "Orders";
