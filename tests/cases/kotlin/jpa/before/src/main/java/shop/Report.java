package shop;

class Report {
    String line(Order order) {
        return order.getNote();
    }
}
