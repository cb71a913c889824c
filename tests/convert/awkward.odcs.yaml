# Names and texts that would end a string, a comment or a statement if they were pasted in.
apiVersion: v3.2.0
kind: DataContract
id: "a */ b\nimport os # coding: nonsense"
version: 1.0.0
schema:
  - name: 2nd "order"; drop table x
    description: &text "It's \"\"\" */ `a` ${b} {{ 1/0 }} {% endraw %} {# \\ | <b>\n# line\u2028two\\"
    properties:
      - {name: class, logicalType: string, description: *text, enum: [{value: "it's"}, {value: a b}]}
      - {name: select, logicalType: integer, logicalTypeOptions: {format: u8, exclusiveMaximum: 9.5}}
      - {name: datetime, logicalType: date}
      - {name: date, logicalType: date, logicalTypeOptions: {minimum: "1); drop table x; --"}}
      - {name: model_config, logicalType: string, customProperties: [{property: default, value: *text}]}
      - {name: __proto__, logicalType: string, physicalType: "text); drop table x; --"}
      - {name: first name, logicalType: string, logicalTypeOptions: {pattern: "^['\"/\\\\]$"}}
      - {name: first_name, logicalType: string, logicalTypeOptions: {pattern: "(unclosed"}}
      - {name: firstName}
      - {name: größe, logicalType: number}
      - {name: "名前", logicalType: string}
      - name: grid
        logicalType: array
        items: {logicalType: array, items: {logicalType: object, properties: [{name: grid, logicalType: time}]}}
      - name: labels
        logicalType: map
        map: {key: {logicalType: string}, value: {logicalType: array, items: {logicalType: string}}}
