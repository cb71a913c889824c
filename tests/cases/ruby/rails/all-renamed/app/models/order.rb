class Order < ActiveRecord::Base
  enum :state, { open: 0, paid: 1 }
  validates :remark, length: { maximum: 200 }
  scope :noted, -> { where.not(remark: nil) }
end
