semantic_models:
  - name: checkouts
    model: ref('stg_checkouts')
    defaults: {agg_time_dimension: completed_at}
    entities:
      - {name: checkout, type: primary, expr: order_id}
    dimensions:
      - {name: channel, type: categorical}
      - {name: completed_at, type: time, type_params: {time_granularity: day}}
    measures:
      - {name: paid, agg: sum, expr: amount_cents / 100.0}
  - name: subscriptions
    model: ref('stg_subscriptions')
    defaults: {agg_time_dimension: started_at}
    entities:
      - {name: subscription, type: primary, expr: subscription_id}
    dimensions:
      - {name: plan, type: categorical}
      - {name: has_churned, type: categorical}
      - {name: started_at, type: time, type_params: {time_granularity: day}}
    measures:
      - {name: subscription_count, agg: count, expr: subscription_id}

metrics:
  - name: revenue
    label: Revenue
    description: What customers paid at checkout, in dollars.
    type: simple
    type_params: {measure: paid}
    config:
      meta: {owner: "@shop/finance", tier: 1, version: 1}
  - name: subscriptions
    label: Subscriptions
    description: Every subscription that was ever started.
    type: simple
    type_params: {measure: subscription_count}
  - name: churn
    label: Churn
    description: The share of subscriptions that were cancelled and not reinstated.
    type: ratio
    type_params:
      numerator:
        name: subscriptions
        alias: churned
        filter: "{{ Dimension('subscription__has_churned') }}"
      denominator: subscriptions
    config:
      meta:
        owner: "@shop/finance"
        tier: 1
        version: 1
        tests:
          - name: a reinstated subscription has not churned
            given:
              raw.subscriptions:
                - {id: 1}
                - {id: 2}
                - {id: 3, cancelled_at: 2026-03-01}
                - {id: 4, cancelled_at: 2026-03-01, reinstated_at: 2026-03-09}
            expect: 0.25
