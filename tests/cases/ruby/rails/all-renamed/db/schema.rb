ActiveRecord::Schema[7.1].define(version: 2024_02_01_000000) do
  create_table "orders", force: :cascade do |t|
    t.integer "state", default: 0, null: false
    t.text "remark"
  end

  create_table "refunds", force: :cascade do |t|
    t.text "note"
  end
end
