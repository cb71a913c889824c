namespace Checkout;

public record OrderPlaced(int OrderId, [property: JsonPropertyName("user_id")] string AccountId);
