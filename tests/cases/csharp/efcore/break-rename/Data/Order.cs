using System.ComponentModel.DataAnnotations.Schema;

namespace Shop;

public class Order
{
    public int Id { get; set; }
    public string Remark { get; set; }
    public decimal Total { get; set; }

    public bool HasNote => Note.Length > 0;
}
