public class Start : Migration
{
    protected override void Up(MigrationBuilder migrationBuilder)
    {
        migrationBuilder.CreateTable(name: "Orders", columns: table => new
        {
            Id = table.Column<int>(type: "integer", nullable: false),
            Note = table.Column<string>(type: "text", nullable: false),
            Total = table.Column<decimal>(type: "numeric", nullable: false)
        });
    }
}
