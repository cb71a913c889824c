repo: docusealco/docuseal
commit: a2d8b855491793870b7b4acf176d2d95ae95ff83
labelled: by a language model, from reading
skipped:
  keys: 21
  unread: 2
  common: 9
  libraries: 1
renames:
  - table: submissions
    column: variables
    spellings:
      variables: variables_v2
    definition:
      - db/schema.rb:375
    add:
      db/migrate/20990101000000_rename_variables.rb: |
        class RenameVariables < ActiveRecord::Migration[7.1]
          def change
            rename_column :submissions, :variables, :variables_v2
          end
        end
    broken:
      - app/controllers/api/submissions_controller.rb:6
      - app/models/submission.rb:60
      - lib/submissions/create_from_submitters.rb:27
      - lib/submissions/create_from_submitters.rb:240
      - lib/submissions/serialize_for_api.rb:29
      - lib/submitters/serialize_for_webhook.rb:46
  - table: access_tokens
    column: sha256
    spellings:
      sha256: sha256_v2
    definition:
      - db/schema.rb:20
      - db/schema.rb:24
    add:
      db/migrate/20990101000000_rename_sha256.rb: |
        class RenameSha256 < ActiveRecord::Migration[7.1]
          def change
            rename_column :access_tokens, :sha256, :sha256_v2
          end
        end
    broken:
      - app/controllers/api/api_base_controller.rb:93
      - app/models/access_token.rb:37
  - table: lock_events
    column: event_name
    spellings:
      event_name: event_name_v2
    definition:
      - db/schema.rb:262
      - db/schema.rb:265
    add:
      db/migrate/20990101000000_rename_event_name.rb: |
        class RenameEventName < ActiveRecord::Migration[7.1]
          def change
            rename_column :lock_events, :event_name, :event_name_v2
          end
        end
    broken:
      - app/models/lock_event.rb:19
      - lib/submissions/ensure_audit_generated.rb:23
      - lib/submissions/ensure_audit_generated.rb:29
      - lib/submissions/ensure_audit_generated.rb:32
      - lib/submissions/ensure_audit_generated.rb:36
      - lib/submissions/ensure_audit_generated.rb:50
      - lib/submissions/ensure_audit_generated.rb:67
      - lib/submissions/ensure_combined_generated.rb:24
      - lib/submissions/ensure_combined_generated.rb:30
      - lib/submissions/ensure_combined_generated.rb:33
      - lib/submissions/ensure_combined_generated.rb:37
      - lib/submissions/ensure_combined_generated.rb:50
      - lib/submissions/ensure_combined_generated.rb:67
      - lib/submissions/ensure_result_generated.rb:22
      - lib/submissions/ensure_result_generated.rb:26
      - lib/submissions/ensure_result_generated.rb:29
      - lib/submissions/ensure_result_generated.rb:33
      - lib/submissions/ensure_result_generated.rb:48
      - lib/submissions/ensure_result_generated.rb:65
  - table: search_entries
    column: tsvector
    spellings:
      tsvector: tsvector_v2
    definition:
      - db/schema.rb:331
      - db/schema.rb:336
      - db/schema.rb:337
      - db/schema.rb:338
    add:
      db/migrate/20990101000000_rename_tsvector.rb: |
        class RenameTsvector < ActiveRecord::Migration[7.1]
          def change
            rename_column :search_entries, :tsvector, :tsvector_v2
          end
        end
    broken:
      - lib/search_entries.rb:50
      - lib/search_entries.rb:54
      - lib/search_entries.rb:61
      - lib/search_entries.rb:69
      - lib/search_entries.rb:73
      - lib/search_entries.rb:102
      - lib/search_entries.rb:107
      - lib/search_entries.rb:125
      - lib/search_entries.rb:158
      - lib/search_entries.rb:164
      - lib/search_entries.rb:194
      - lib/search_entries.rb:200
      - lib/search_entries.rb:221
      - lib/search_entries.rb:227
      - lib/search_entries.rb:242
      - lib/submitters.rb:68
    unsure:
      - lib/search_entries.rb:147
  - table: document_generation_events
    column: event_name
    spellings:
      event_name: event_name_v2
    definition:
      - db/schema.rb:164
      - db/schema.rb:167
    add:
      db/migrate/20990101000000_rename_event_name.rb: |
        class RenameEventName < ActiveRecord::Migration[7.1]
          def change
            rename_column :document_generation_events, :event_name, :event_name_v2
          end
        end
    broken:
      - app/models/document_generation_event.rb:25
  - table: submissions
    column: template_schema
    spellings:
      template_schema: template_schema_v2
    definition:
      - db/schema.rb:372
    add:
      db/migrate/20990101000000_rename_template_schema.rb: |
        class RenameTemplateSchema < ActiveRecord::Migration[7.1]
          def change
            rename_column :submissions, :template_schema, :template_schema_v2
          end
        end
    broken:
      - app/controllers/api/submitters_controller.rb:198
      - app/controllers/submitters_resubmit_controller.rb:17
      - app/models/submission.rb:57
      - app/models/submission.rb:79
      - app/models/submission.rb:83
      - app/models/submission.rb:87
      - app/models/submission.rb:130
      - app/models/submission.rb:134
      - app/models/submission.rb:142
      - lib/submissions.rb:95
      - lib/submissions.rb:240
      - lib/submissions/create_from_submitters.rb:40
      - lib/submissions/create_from_submitters.rb:144
      - lib/submissions/create_from_submitters.rb:154
      - lib/submissions/create_from_submitters.rb:156
      - lib/submissions/create_from_submitters.rb:243
      - lib/submissions/generate_audit_trail.rb:215
      - lib/submissions/generate_combined_attachment.rb:74
      - lib/submissions/generate_preview_attachments.rb:59
      - lib/submissions/generate_preview_attachments.rb:85
      - lib/submissions/generate_result_attachments.rb:96
      - lib/submitters/submit_values.rb:335
