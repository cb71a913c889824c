ActiveRecord::Schema[7.1].define(version: 2024_01_01_000000) do
  create_table "orders", force: :cascade do |t|
    t.integer "state", default: 0, null: false
    t.text "note"
  end

  create_table "refunds", force: :cascade do |t|
    t.text "note"
  end
end
