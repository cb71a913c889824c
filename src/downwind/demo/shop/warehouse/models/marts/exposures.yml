exposures:
  - name: attribution
    type: dashboard
    owner: {name: "@shop/marketing"}
    depends_on:
      - ref('revenue_by_channel')
  - name: campaign_return
    type: dashboard
    owner: {name: "@shop/marketing"}
    depends_on:
      - ref('revenue_by_channel')
  - name: new_customers
    type: dashboard
    owner: {name: "@shop/growth"}
    depends_on:
      - ref('first_touch')
  - name: board_deck
    type: dashboard
    owner: {name: "@shop/finance"}
    depends_on:
      - metric('revenue')
      - metric('churn')
