repo: postalserver/postal
commit: 8ef89606bc34146fffba77a604dd824e6b1cdcc2
labelled: by a language model, from reading
skipped:
  keys: 8
  unread: 0
  common: 3
renames:
  - table: servers
    column: privacy_mode
    spellings:
      privacy_mode: privacy_mode_v2
    definition:
      - db/schema.rb:253
    add:
      db/migrate/20990101000000_rename_privacy_mode.rb: |
        class RenamePrivacyMode < ActiveRecord::Migration[7.1]
          def change
            rename_column :servers, :privacy_mode, :privacy_mode_v2
          end
        end
    broken:
      - app/controllers/servers_controller.rb:51
      - app/lib/received_header.rb:20
      - app/views/servers/advanced.html.haml:25
    unsure:
      - app/views/servers/advanced.html.haml:23
  - table: queued_messages
    column: batch_key
    spellings:
      batch_key: batch_key_v2
    definition:
      - db/schema.rb:198
    add:
      db/migrate/20990101000000_rename_batch_key.rb: |
        class RenameBatchKey < ActiveRecord::Migration[7.1]
          def change
            rename_column :queued_messages, :batch_key, :batch_key_v2
          end
        end
    broken:
      - app/lib/message_dequeuer/initial_processor.rb:61
      - app/models/queued_message.rb:67
      - app/models/queued_message.rb:72
      - app/models/queued_message.rb:73
      - lib/postal/message_db/message.rb:357
    unsure:
      - lib/postal/message_db/message.rb:366
  - table: smtp_endpoints
    column: last_used_at
    spellings:
      last_used_at: last_used_at_v2
    definition:
      - db/schema.rb:269
    add:
      db/migrate/20990101000000_rename_last_used_at.rb: |
        class RenameLastUsedAt < ActiveRecord::Migration[7.1]
          def change
            rename_column :smtp_endpoints, :last_used_at, :last_used_at_v2
          end
        end
    broken:
      - app/models/smtp_endpoint.rb:43
      - app/views/smtp_endpoints/index.html.haml:31
      - app/views/smtp_endpoints/index.html.haml:32
  - table: domains
    column: verified_at
    spellings:
      verified_at: verified_at_v2
    definition:
      - db/schema.rb:83
    add:
      db/migrate/20990101000000_rename_verified_at.rb: |
        class RenameVerifiedAt < ActiveRecord::Migration[7.1]
          def change
            rename_column :domains, :verified_at, :verified_at_v2
          end
        end
    broken:
      - app/controllers/domains_controller.rb:34
      - app/models/domain.rb:62
      - app/models/domain.rb:67
      - app/models/domain.rb:73
      - app/models/domain.rb:154
      - app/views/domains/index.html.haml:66
  - table: servers
    column: send_limit
    spellings:
      send_limit: send_limit_v2
    definition:
      - db/schema.rb:234
    add:
      db/migrate/20990101000000_rename_send_limit.rb: |
        class RenameSendLimit < ActiveRecord::Migration[7.1]
          def change
            rename_column :servers, :send_limit, :send_limit_v2
          end
        end
    broken:
      - app/controllers/servers_controller.rb:49
      - app/lib/message_dequeuer/outgoing_message_processor.rb:121
      - app/lib/message_dequeuer/outgoing_message_processor.rb:123
      - app/models/server.rb:146
      - app/models/server.rb:195
      - app/models/server.rb:197
      - app/models/server.rb:201
      - app/models/server.rb:203
      - app/models/server.rb:212
      - app/views/app_mailer/server_send_limit_approaching.text.erb:1
      - app/views/app_mailer/server_send_limit_approaching.text.erb:5
      - app/views/app_mailer/server_send_limit_exceeded.text.erb:1
      - app/views/app_mailer/server_send_limit_exceeded.text.erb:5
      - app/views/servers/_header.html.haml:39
      - app/views/servers/advanced.html.haml:15
      - app/views/servers/limits.html.haml:20
      - app/views/servers/limits.html.haml:21
    unsure:
      - app/views/servers/advanced.html.haml:13
  - table: track_domains
    column: dns_checked_at
    spellings:
      dns_checked_at: dns_checked_at_v2
    definition:
      - db/schema.rb:299
    add:
      db/migrate/20990101000000_rename_dns_checked_at.rb: |
        class RenameDnsCheckedAt < ActiveRecord::Migration[7.1]
          def change
            rename_column :track_domains, :dns_checked_at, :dns_checked_at_v2
          end
        end
    broken:
      - app/models/track_domain.rb:68
      - app/scheduled_tasks/check_all_dns_scheduled_task.rb:11
  - table: domains
    column: return_path_error
    spellings:
      return_path_error: return_path_error_v2
    definition:
      - db/schema.rb:95
    add:
      db/migrate/20990101000000_rename_return_path_error.rb: |
        class RenameReturnPathError < ActiveRecord::Migration[7.1]
          def change
            rename_column :domains, :return_path_error, :return_path_error_v2
          end
        end
    broken:
      - app/models/concerns/has_dns_checks.rb:35
      - app/models/concerns/has_dns_checks.rb:138
      - app/models/concerns/has_dns_checks.rb:141
      - app/models/concerns/has_dns_checks.rb:144
      - app/views/domains/index.html.haml:60
      - app/views/domains/index.html.haml:62
      - app/views/domains/setup.html.haml:76
  - table: domains
    column: dkim_private_key
    spellings:
      dkim_private_key: dkim_private_key_v2
    definition:
      - db/schema.rb:84
    add:
      db/migrate/20990101000000_rename_dkim_private_key.rb: |
        class RenameDkimPrivateKey < ActiveRecord::Migration[7.1]
          def change
            rename_column :domains, :dkim_private_key, :dkim_private_key_v2
          end
        end
    broken:
      - app/models/domain.rb:85
      - app/models/domain.rb:89
      - app/models/domain.rb:91
