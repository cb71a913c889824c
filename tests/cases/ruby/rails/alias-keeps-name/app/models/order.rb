class Order < ActiveRecord::Base
  alias_attribute :note, :remark
  enum :state, { open: 0, paid: 1 }
  validates :note, length: { maximum: 200 }
  scope :noted, -> { where.not(note: nil) }
end
