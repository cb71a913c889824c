public class Rename : Migration
{
    protected override void Up(MigrationBuilder migrationBuilder)
    {
        migrationBuilder.RenameColumn(name: "Total", table: "Orders", newName: "Amount");
    }
}
