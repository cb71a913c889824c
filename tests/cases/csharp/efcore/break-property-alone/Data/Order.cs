using System.ComponentModel.DataAnnotations.Schema;

namespace Shop;

public class Order
{
    public int Id { get; set; }
    [Column("Note")] public string Remark { get; set; }
    public decimal Total { get; set; }

    public bool HasNote => Remark.Length > 0;
}
