using System.ComponentModel.DataAnnotations.Schema;

namespace Shop;

public class Order
{
    public int Id { get; set; }
    public string Note { get; set; }
    [Column("Total")] public decimal Amount { get; set; }

    public bool HasNote => Note.Length > 0;
}
