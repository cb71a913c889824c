repo: mfts/papermark
commit: 7ff2e657ed09b56f0afcc863a5db52d0debd2e6a
labelled: by a language model, from reading
skipped: {keys: 1, unread: 1, common: 6}
renames:
  - table: Chat
    column: lastMessageAt
    spellings:
      lastMessageAt: latestReplyAt
    definition:
      - prisma/schema/schema.prisma:292
    add:
      prisma/migrations/20260316000000_rename_last_message_at/migration.sql: |
        ALTER TABLE "Chat" RENAME COLUMN "lastMessageAt" TO "latestReplyAt";
    broken:
      - app/(ee)/api/ai/chat/route.ts:515
      - ee/features/ai/lib/chat/send-message.ts:644
      - ee/features/ai/lib/chat/send-message.ts:670
    unsure:
      - ee/features/ai/components/viewer-thread-selector.tsx:37
      - ee/features/ai/components/viewer-thread-selector.tsx:70
      - ee/features/ai/components/viewer-thread-selector.tsx:168
  - table: DataroomBrand
    column: welcomeMessage
    spellings:
      welcomeMessage: greetingText
    definition:
      - prisma/schema/dataroom.prisma:118
    add:
      prisma/migrations/20260316000000_rename_welcome_message/migration.sql: |
        ALTER TABLE "DataroomBrand" RENAME COLUMN "welcomeMessage" TO "greetingText";
    broken:
      - lib/api/links/link-data.ts:304
      - lib/api/links/link-data.ts:329
      - lib/api/links/link-data.ts:450
      - lib/api/links/link-data.ts:475
      - pages/api/teams/[teamId]/datarooms/[id]/branding.ts:97
      - pages/api/teams/[teamId]/datarooms/[id]/branding.ts:131
      - pages/datarooms/[id]/branding/index.tsx:164
    unsure:
      - components/view/access-form/index.tsx:154
  - table: DocumentUpload
    column: originalFilename
    spellings:
      originalFilename: uploadedName
    definition:
      - prisma/schema/document.prisma:139
    add:
      prisma/migrations/20260316000000_rename_original_filename/migration.sql: |
        ALTER TABLE "DocumentUpload" RENAME COLUMN "originalFilename" TO "uploadedName";
    broken:
      - app/(ee)/api/links/[id]/upload/route.ts:59
      - app/(ee)/api/links/[id]/upload/route.ts:96
      - app/(ee)/api/links/[id]/upload/route.ts:270
      - lib/trigger/dataroom-upload-notification.ts:29
      - lib/trigger/dataroom-upload-notification.ts:128
      - pages/api/teams/[teamId]/datarooms/[id]/views/[viewId]/history.ts:83
    unsure:
      - components/visitors/dataroom-view-stats.tsx:336
      - components/visitors/dataroom-visitors-history.tsx:151
      - lib/swr/use-dataroom.ts:413
  - table: DataroomFaqItem
    column: visibilityMode
    spellings:
      visibilityMode: audienceScope
    definition:
      - prisma/schema/conversation.prisma:187
      - prisma/schema/conversation.prisma:211
    add:
      prisma/migrations/20260316000000_rename_visibility_mode/migration.sql: |
        ALTER TABLE "DataroomFaqItem" RENAME COLUMN "visibilityMode" TO "audienceScope";
        ALTER INDEX "DataroomFaqItem_visibilityMode_idx" RENAME TO "DataroomFaqItem_audienceScope_idx";
    broken:
      - app/(ee)/api/faqs/route.ts:68
      - app/(ee)/api/faqs/route.ts:73
      - app/(ee)/api/faqs/route.ts:80
      - ee/features/conversations/api/team-faqs-route.ts:171
      - ee/features/conversations/api/team-faqs-route.ts:351
    unsure:
      - ee/features/conversations/components/dashboard/edit-faq-modal.tsx:79
      - ee/features/conversations/components/dashboard/edit-faq-modal.tsx:88
      - ee/features/conversations/pages/faq-overview.tsx:72
      - ee/features/conversations/pages/faq-overview.tsx:253
      - ee/features/conversations/pages/faq-overview.tsx:406
      - ee/features/conversations/pages/faq-overview.tsx:408
      - ee/features/conversations/pages/faq-overview.tsx:411
      - ee/features/conversations/pages/faq-overview.tsx:416
  - table: YearInReview
    column: stats
    spellings:
      stats: yearFigures
    definition:
      - prisma/schema/schema.prisma:454
    add:
      prisma/migrations/20260316000000_rename_stats/migration.sql: |
        ALTER TABLE "YearInReview" RENAME COLUMN "stats" TO "yearFigures";
    broken:
      - lib/year-in-review/calculate-percentile.ts:9
      - lib/year-in-review/calculate-percentile.ts:11
      - lib/year-in-review/calculate-percentile.ts:47
      - lib/year-in-review/calculate-percentile.ts:50
      - lib/year-in-review/calculate-percentile.ts:54
      - lib/year-in-review/index.ts:35
      - lib/year-in-review/send-emails.ts:65
      - lib/year-in-review/send-emails.ts:118
    unsure: []
