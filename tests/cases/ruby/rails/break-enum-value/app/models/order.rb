class Order < ActiveRecord::Base
  enum :state, { open: 0, paid: 2 }
  validates :note, length: { maximum: 200 }
  scope :noted, -> { where.not(note: nil) }
end
