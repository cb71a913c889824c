class Order < ActiveRecord::Base
  enum :state, { open: 0, settled: 1 }
  validates :note, length: { maximum: 200 }
  scope :noted, -> { where.not(note: nil) }
end
