using Microsoft.EntityFrameworkCore;
using Npgsql;

public enum State { Open, Paid }

public enum Speed { Slow = 1, Express = 2 }

public class Order
{
    public int Id { get; set; }
    public State State { get; set; }
    public Speed Speed { get; set; }
}

public class ShopContext : DbContext
{
    public DbSet<Order> Orders { get; set; }

    protected override void OnModelCreating(ModelBuilder model) =>
        model.Entity<Order>().Property(o => o.State).HasConversion<string>();
}
