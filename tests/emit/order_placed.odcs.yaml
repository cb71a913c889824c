apiVersion: v3.2.0
kind: DataContract
id: order-placed
version: 2.1.0
status: active
schema:
  - name: order_placed
    physicalName: orders.placed
    physicalType: topic
    properties:
      - {name: order_id, logicalType: string, required: true, logicalTypeOptions: {format: uuid}}
      - {name: placed_at, logicalType: timestamp, required: true}
      - {name: total, logicalType: number, required: true, logicalTypeOptions: {minimum: 0, multipleOf: 0.01}}
      - {name: currency, logicalType: string, required: true, enum: [{value: EUR}, {value: USD}]}
      - {name: points, logicalType: integer}
      - {name: fee, logicalType: string, logicalTypeOptions: {pattern: '^\d+\.\d\d$'}}
      - {name: gift, logicalType: boolean, customProperties: [{property: default, value: false}]}
      - {name: due, logicalType: date, logicalTypeOptions: {minimum: "2020-01-01"}}
      - {name: email, logicalType: string, classification: pii, logicalTypeOptions: {format: email}}
      - name: address
        logicalType: object
        classification: pii
        properties:
          - {name: city, logicalType: string, required: true, logicalTypeOptions: {maxLength: 12}}
      - name: items
        logicalType: array
        logicalTypeOptions: {minItems: 1}
        items:
          logicalType: object
          properties:
            - {name: sku, logicalType: string, required: true, logicalTypeOptions: {pattern: '^[A-Z]{2}-\d+$'}}
            - name: quantity
              logicalType: integer
              logicalTypeOptions: {minimum: 1}
              customProperties: [{property: default, value: 1}]
