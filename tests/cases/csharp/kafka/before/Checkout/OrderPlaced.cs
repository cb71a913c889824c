namespace Checkout;

public record OrderPlaced(int OrderId, string UserId);
