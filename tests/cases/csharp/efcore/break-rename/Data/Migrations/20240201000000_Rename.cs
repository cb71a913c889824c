public class Rename : Migration
{
    protected override void Up(MigrationBuilder migrationBuilder)
    {
        migrationBuilder.RenameColumn(name: "Note", table: "Orders", newName: "Remark");
    }
}
