class RenameNote < ActiveRecord::Migration[7.1]
  def change
    rename_column :orders, :note, :remark
  end
end
