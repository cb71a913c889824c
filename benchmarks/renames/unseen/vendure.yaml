repo: vendure-ecommerce/vendure
commit: 1633446f4ee203e5e3fbca628bee952893bffa5b
labelled: by a language model, from reading
skipped: {keys: 4, unread: 1, common: 6}
renames:
  - table: customer
    column: firstName
    spellings:
      firstName: forename
    definition:
      - packages/core/src/entity/customer/customer.entity.ts:34
    broken:
      - packages/core/src/service/helpers/external-authentication/external-authentication.service.ts:135
      - packages/core/src/service/services/order.service.ts:549
      - packages/core/src/service/services/order.service.ts:551
      - packages/email-plugin/templates/order-confirmation/body.hbs:44
      - packages/payments-plugin/src/braintree/braintree.handler.ts:138
      - packages/payments-plugin/src/mollie/mollie.helpers.ts:20
      - packages/payments-plugin/src/mollie/mollie.service.ts:117
      - packages/payments-plugin/src/stripe/stripe.service.ts:193
    unsure:
      - packages/admin-ui/src/lib/core/src/data/definitions/customer-definitions.ts:34
      - packages/admin-ui/src/lib/core/src/data/definitions/customer-definitions.ts:68
      - packages/admin-ui/src/lib/core/src/data/definitions/customer-definitions.ts:205
      - packages/admin-ui/src/lib/core/src/data/definitions/order-definitions.ts:68
      - packages/admin-ui/src/lib/core/src/data/definitions/order-definitions.ts:191
      - packages/admin-ui/src/lib/core/src/shared/components/customer-label/customer-label.component.html:3
      - packages/admin-ui/src/lib/core/src/shared/dynamic-form-inputs/relation-form-input/customer/relation-customer-input.component.html:17
      - packages/admin-ui/src/lib/core/src/shared/dynamic-form-inputs/relation-form-input/customer/relation-customer-input.component.html:27
      - packages/admin-ui/src/lib/customer/src/components/customer-detail/customer-detail.component.html:88
      - packages/admin-ui/src/lib/customer/src/components/customer-detail/customer-detail.component.html:91
      - packages/admin-ui/src/lib/customer/src/components/customer-detail/customer-detail.component.ts:89
      - packages/admin-ui/src/lib/customer/src/components/customer-detail/customer-detail.component.ts:209
      - packages/admin-ui/src/lib/customer/src/components/customer-detail/customer-detail.component.ts:211
      - packages/admin-ui/src/lib/customer/src/components/customer-detail/customer-detail.component.ts:217
      - packages/admin-ui/src/lib/customer/src/components/customer-detail/customer-detail.component.ts:268
      - packages/admin-ui/src/lib/customer/src/components/customer-detail/customer-detail.component.ts:473
      - packages/admin-ui/src/lib/customer/src/components/customer-group-member-list/customer-group-member-list.component.html:37
      - packages/admin-ui/src/lib/customer/src/components/customer-group-member-list/customer-group-member-list.component.ts:31
      - packages/admin-ui/src/lib/customer/src/components/customer-history/customer-history.component.ts:78
      - packages/admin-ui/src/lib/customer/src/components/customer-list/customer-list-bulk-actions.ts:7
      - packages/admin-ui/src/lib/customer/src/components/customer-list/customer-list.component.html:62
      - packages/admin-ui/src/lib/customer/src/components/customer-list/customer-list.component.ts:21
      - packages/admin-ui/src/lib/customer/src/components/customer-list/customer-list.component.ts:47
      - packages/admin-ui/src/lib/customer/src/components/customer-list/customer-list.component.ts:50
      - packages/admin-ui/src/lib/customer/src/customer.module.ts:96
      - packages/admin-ui/src/lib/customer/src/customer.routes.ts:49
      - packages/admin-ui/src/lib/dashboard/src/widgets/latest-orders-widget/latest-orders-widget.component.ts:31
      - packages/admin-ui/src/lib/order/src/components/order-detail/order-detail.component.ts:53
      - packages/admin-ui/src/lib/order/src/components/order-history/order-history.component.ts:184
      - packages/admin-ui/src/lib/order/src/components/select-customer-dialog/select-customer-dialog.component.html:31
      - packages/admin-ui/src/lib/order/src/components/select-customer-dialog/select-customer-dialog.component.html:32
      - packages/admin-ui/src/lib/order/src/components/select-customer-dialog/select-customer-dialog.component.html:66
      - packages/admin-ui/src/lib/order/src/components/select-customer-dialog/select-customer-dialog.component.html:73
      - packages/admin-ui/src/lib/order/src/components/select-customer-dialog/select-customer-dialog.component.ts:38
      - packages/core/src/api/schema/admin-api/customer.api.graphql:36
      - packages/core/src/api/schema/common/common-types.graphql:195
      - packages/core/src/api/schema/common/customer.type.graphql:6
      - packages/core/src/api/schema/shop-api/shop.api.graphql:182
      - packages/core/src/api/schema/shop-api/shop.api.graphql:190
      - packages/core/src/service/services/customer.service.ts:404
      - packages/dashboard/src/app/routes/_authenticated/_customer-groups/components/customer-group-members-table.tsx:26
      - packages/dashboard/src/app/routes/_authenticated/_customer-groups/components/customer-group-members-table.tsx:101
      - packages/dashboard/src/app/routes/_authenticated/_customer-groups/components/customer-group-members-table.tsx:117
      - packages/dashboard/src/app/routes/_authenticated/_customers/components/customer-history/customer-history-utils.tsx:99
      - packages/dashboard/src/app/routes/_authenticated/_customers/customers.graphql.ts:10
      - packages/dashboard/src/app/routes/_authenticated/_customers/customers.graphql.ts:59
      - packages/dashboard/src/app/routes/_authenticated/_customers/customers.graphql.ts:175
      - packages/dashboard/src/app/routes/_authenticated/_customers/customers.tsx:73
      - packages/dashboard/src/app/routes/_authenticated/_customers/customers.tsx:77
      - packages/dashboard/src/app/routes/_authenticated/_customers/customers_.$id.tsx:59
      - packages/dashboard/src/app/routes/_authenticated/_customers/customers_.$id.tsx:82
      - packages/dashboard/src/app/routes/_authenticated/_customers/customers_.$id.tsx:143
      - packages/dashboard/src/app/routes/_authenticated/_customers/customers_.$id.tsx:172
      - packages/dashboard/src/app/routes/_authenticated/_orders/components/order-detail-shared.tsx:278
      - packages/dashboard/src/app/routes/_authenticated/_orders/components/order-history/order-history-utils.tsx:152
      - packages/dashboard/src/app/routes/_authenticated/_orders/orders.graphql.ts:20
      - packages/dashboard/src/app/routes/_authenticated/_orders/orders.graphql.ts:206
      - packages/dashboard/src/app/routes/_authenticated/_orders/orders.graphql.ts:319
      - packages/dashboard/src/app/routes/_authenticated/_orders/orders_.$id_.modify.tsx:231
      - packages/dashboard/src/app/routes/_authenticated/_orders/orders_.draft.$id.tsx:424
      - packages/dashboard/src/lib/components/data-input/default-relation-input.tsx:167
      - packages/dashboard/src/lib/components/data-input/default-relation-input.tsx:181
      - packages/dashboard/src/lib/components/data-input/default-relation-input.tsx:184
      - packages/dashboard/src/lib/components/data-input/default-relation-input.tsx:188
      - packages/dashboard/src/lib/components/data-input/default-relation-input.tsx:376
      - packages/dashboard/src/lib/components/data-input/default-relation-input.tsx:390
      - packages/dashboard/src/lib/components/data-input/default-relation-input.tsx:396
      - packages/dashboard/src/lib/components/data-input/relation-input.tsx:123
      - packages/dashboard/src/lib/components/shared/customer-selector.tsx:23
      - packages/dashboard/src/lib/components/shared/customer-selector.tsx:34
      - packages/dashboard/src/lib/components/shared/customer-selector.tsx:58
      - packages/dashboard/src/lib/components/shared/customer-selector.tsx:102
      - packages/dashboard/src/lib/components/shared/table-cell/order-table-cell-components.tsx:13
      - packages/dashboard/src/lib/components/shared/table-cell/order-table-cell-components.tsx:26
      - packages/dashboard/src/lib/framework/dashboard-widget/latest-orders-widget/latest-orders-widget.graphql.ts:17
      - packages/dev-server/load-testing/graphql/shop/set-shipping-address.graphql:16
      - packages/dev-server/load-testing/scripts/search-and-checkout.js:69
      - packages/dev-server/test-plugins/google-auth/public/index.html:76
      - packages/email-plugin/src/handler/mock-events.ts:32
  - table: order_line
    column: listPriceIncludesTax
    spellings:
      listPriceIncludesTax: listPriceIsGross
    definition:
      - packages/core/src/entity/order-line/order-line.entity.ts:128
    broken:
      - packages/core/src/entity/order-line/order-line.entity.ts:169
      - packages/core/src/entity/order-line/order-line.entity.ts:182
      - packages/core/src/entity/order-line/order-line.entity.ts:286
      - packages/core/src/entity/order-line/order-line.entity.ts:354
      - packages/core/src/entity/order-line/order-line.entity.ts:377
      - packages/core/src/entity/order-line/order-line.entity.ts:381
      - packages/core/src/entity/order-line/order-line.entity.ts:386
      - packages/core/src/entity/order-line/order-line.entity.ts:391
      - packages/core/src/entity/order-line/order-line.entity.ts:402
      - packages/core/src/entity/order-line/order-line.entity.ts:413
      - packages/core/src/entity/order-line/order-line.entity.ts:445
      - packages/core/src/entity/order-line/order-line.entity.ts:449
      - packages/core/src/service/helpers/order-modifier/order-modifier.ts:179
      - packages/core/src/service/helpers/order-modifier/order-modifier.ts:634
      - packages/core/src/service/helpers/order-splitter/order-splitter.ts:104
      - packages/core/src/service/services/order-testing.service.ts:148
      - packages/core/src/service/services/order.service.ts:2082
    unsure:
      - packages/core/src/entity/order-line/order-line.entity.ts:170
      - packages/core/src/entity/order-line/order-line.entity.ts:183
      - packages/core/src/testing/order-test-utils.ts:166
      - packages/email-plugin/src/handler/mock-events.ts:49
      - packages/email-plugin/src/handler/mock-events.ts:72
  - table: session
    column: authenticationStrategy
    spellings:
      authenticationStrategy: loginMethodName
    definition:
      - packages/core/src/entity/session/authenticated-session.entity.ts:34
    broken:
      - packages/core/src/service/services/auth.service.ts:147
      - packages/core/src/service/services/session.service.ts:124
      - packages/core/src/service/services/session.service.ts:192
    unsure: []
  - table: collection
    column: inheritFilters
    spellings:
      inheritFilters: usesParentFilters
    definition:
      - packages/core/src/entity/collection/collection.entity.ts:75
    broken:
      - packages/core/src/service/services/collection.service.ts:845
      - packages/core/src/service/services/collection.service.ts:849
    unsure:
      - packages/admin-ui/src/lib/catalog/src/components/collection-detail/collection-detail.component.html:142
      - packages/admin-ui/src/lib/catalog/src/components/collection-detail/collection-detail.component.html:147
      - packages/admin-ui/src/lib/catalog/src/components/collection-detail/collection-detail.component.html:148
      - packages/admin-ui/src/lib/catalog/src/components/collection-detail/collection-detail.component.html:152
      - packages/admin-ui/src/lib/catalog/src/components/collection-detail/collection-detail.component.ts:68
      - packages/admin-ui/src/lib/catalog/src/components/collection-detail/collection-detail.component.ts:101
      - packages/admin-ui/src/lib/catalog/src/components/collection-detail/collection-detail.component.ts:205
      - packages/admin-ui/src/lib/catalog/src/components/collection-detail/collection-detail.component.ts:290
      - packages/admin-ui/src/lib/core/src/data/definitions/collection-definitions.ts:36
      - packages/admin-ui/src/lib/core/src/data/providers/collection-data.service.ts:48
      - packages/admin-ui/src/lib/core/src/data/providers/collection-data.service.ts:67
      - packages/core/src/api/schema/admin-api/collection-admin.type.graphql:3
      - packages/core/src/api/schema/admin-api/collection.api.graphql:64
      - packages/core/src/api/schema/admin-api/collection.api.graphql:81
      - packages/core/src/data-import/providers/populator/populator.ts:151
      - packages/dashboard/src/app/routes/_authenticated/_collections/collections.graphql.ts:68
      - packages/dashboard/src/app/routes/_authenticated/_collections/collections_.$id.tsx:97
      - packages/dashboard/src/app/routes/_authenticated/_collections/collections_.$id.tsx:104
      - packages/dashboard/src/app/routes/_authenticated/_collections/collections_.$id.tsx:127
      - packages/dashboard/src/app/routes/_authenticated/_collections/collections_.$id.tsx:132
      - packages/dashboard/src/app/routes/_authenticated/_collections/collections_.$id.tsx:202
  - table: promotion
    column: perCustomerUsageLimit
    spellings:
      perCustomerUsageLimit: maxUsesPerCustomer
    definition:
      - packages/core/src/entity/promotion/promotion.entity.ts:104
    broken:
      - packages/core/src/config/entity/entity-duplicators/promotion-duplicator.ts:51
      - packages/core/src/service/services/promotion.service.ts:268
      - packages/core/src/service/services/promotion.service.ts:270
      - packages/core/src/service/services/promotion.service.ts:271
    unsure:
      - packages/admin-ui/src/lib/core/src/data/definitions/promotion-definitions.ts:18
      - packages/admin-ui/src/lib/core/src/data/providers/promotion-data.service.ts:32
      - packages/admin-ui/src/lib/core/src/data/providers/promotion-data.service.ts:53
      - packages/admin-ui/src/lib/marketing/src/components/promotion-detail/promotion-detail.component.html:86
      - packages/admin-ui/src/lib/marketing/src/components/promotion-detail/promotion-detail.component.html:89
      - packages/admin-ui/src/lib/marketing/src/components/promotion-detail/promotion-detail.component.html:94
      - packages/admin-ui/src/lib/marketing/src/components/promotion-detail/promotion-detail.component.ts:54
      - packages/admin-ui/src/lib/marketing/src/components/promotion-detail/promotion-detail.component.ts:155
      - packages/admin-ui/src/lib/marketing/src/components/promotion-detail/promotion-detail.component.ts:260
      - packages/admin-ui/src/lib/marketing/src/components/promotion-list/promotion-list.component.html:113
      - packages/admin-ui/src/lib/marketing/src/components/promotion-list/promotion-list.component.html:117
      - packages/admin-ui/src/lib/marketing/src/components/promotion-list/promotion-list.component.ts:79
      - packages/admin-ui/src/lib/marketing/src/components/promotion-list/promotion-list.component.ts:82
      - packages/admin-ui/src/lib/marketing/src/components/promotion-list/promotion-list.component.ts:103
      - packages/core/src/api/schema/admin-api/promotion.api.graphql:33
      - packages/core/src/api/schema/admin-api/promotion.api.graphql:46
      - packages/core/src/api/schema/common/promotion.type.graphql:8
      - packages/dashboard/src/app/routes/_authenticated/_promotions/promotions.graphql.ts:18
      - packages/dashboard/src/app/routes/_authenticated/_promotions/promotions.graphql.ts:36
      - packages/dashboard/src/app/routes/_authenticated/_promotions/promotions_.$id.tsx:80
      - packages/dashboard/src/app/routes/_authenticated/_promotions/promotions_.$id.tsx:215
