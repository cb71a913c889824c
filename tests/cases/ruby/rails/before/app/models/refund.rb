class Refund < ActiveRecord::Base
  validates :note, presence: true
end
