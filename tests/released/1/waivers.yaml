format: 1
waivers:
  - rule: field-removed
    asset: shop:public.orders
    field: user_id
    reason: Readers move this week
    by: ann
    expires: '2030-03-09'
