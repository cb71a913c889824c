namespace Shop.Web;

public record Draft(string Note);

public class Orders(ShopContext db)
{
    public Task<List<Order>> Noted() => db.Orders.Where(o => o.Note != null).ToListAsync();

    public void Place(Draft draft)
    {
        var text = draft.Note.Trim();
        db.Orders.Add(new Order { Note = text });
    }
}
