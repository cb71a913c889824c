select properties->>'user_id' as user_id from vendor.shop_events;
