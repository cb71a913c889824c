apiVersion: v3.2.0
kind: DataContract
id: checkout-completed
version: 1.0.0
status: active
schema:
  - name: checkout.completed
    physicalType: topic
    dataGranularityDescription: One event for each paid order.
    properties:
      - name: order_id
        logicalType: integer
        description: The order's number.
        required: true
        classification: internal
      - name: user_id
        logicalType: integer
        description: The account that paid.
        required: true
        classification: pseudonymous-id
      - name: amount_cents
        logicalType: integer
        description: What was paid, with tax, in euro cents.
        required: true
        classification: internal
      - name: completed_at
        logicalType: timestamp
        logicalTypeOptions: {timezone: true}
        description: When the payment went through.
        required: true
        classification: internal
slaProperties:
  - property: latency
    value: 15
    unit: min
    element: completed_at
team:
  members:
    - {username: "@shop/finance", role: business owner}
    - {username: "@shop/checkout", role: technical owner}
support:
  - {channel: checkout-on-call, tool: slack}
customProperties:
  - {property: compatibility, value: FULL_TRANSITIVE}
  - {property: noticeDays, value: 14}
