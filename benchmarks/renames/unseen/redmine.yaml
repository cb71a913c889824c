repo: redmine/redmine
commit: 890812e49cc60e96c7c252b7dedbd881a4edba55
labelled: by a language model, from reading
skipped:
  keys: 23
  unread: 3
  common: 15
renames:
  - table: users
    column: twofa_totp_last_used_at
    spellings:
      twofa_totp_last_used_at: twofa_totp_last_used_at_v2
    definition: []
    add:
      db/migrate/20990101000000_rename_twofa_totp_last_used_at.rb: |
        class RenameTwofaTotpLastUsedAt < ActiveRecord::Migration[7.1]
          def change
            rename_column :users, :twofa_totp_last_used_at, :twofa_totp_last_used_at_v2
          end
        end
    broken:
      - lib/redmine/twofa/totp.rb:33
      - lib/redmine/twofa/totp.rb:42
      - lib/redmine/twofa/totp.rb:45
  - table: auth_sources
    column: timeout
    spellings:
      timeout: timeout_v2
    definition: []
    add:
      db/migrate/20990101000000_rename_timeout.rb: |
        class RenameTimeout < ActiveRecord::Migration[7.1]
          def change
            rename_column :auth_sources, :timeout, :timeout_v2
          end
        end
    broken:
      - app/models/auth_source.rb:51
      - app/models/auth_source_ldap.rb:37
      - app/models/auth_source_ldap.rb:141
      - app/views/auth_sources/_form_auth_source_ldap.html.erb:19
  - table: roles
    column: issues_visibility
    spellings:
      issues_visibility: issues_visibility_v2
      issues_visibility_changed: issues_visibility_v2_changed
    definition: []
    add:
      db/migrate/20990101000000_rename_issues_visibility.rb: |
        class RenameIssuesVisibility < ActiveRecord::Migration[7.1]
          def change
            rename_column :roles, :issues_visibility, :issues_visibility_v2
          end
        end
    broken:
      - app/models/issue.rb:141
      - app/models/issue.rb:185
      - app/models/role.rb:86
      - app/models/role.rb:88
      - app/models/role.rb:102
      - app/views/roles/_form.html.erb:10
      - app/views/roles/show.api.rsb:5
      - lib/redmine/default_data/loader.rb:48
  - table: auth_sources
    column: onthefly_register
    spellings:
      onthefly_register: onthefly_register_v2
    definition: []
    add:
      db/migrate/20990101000000_rename_onthefly_register.rb: |
        class RenameOntheflyRegister < ActiveRecord::Migration[7.1]
          def change
            rename_column :auth_sources, :onthefly_register, :onthefly_register_v2
          end
        end
    broken:
      - app/models/auth_source.rb:47
      - app/models/auth_source.rb:104
      - app/models/auth_source_ldap.rb:208
      - app/models/auth_source_ldap.rb:235
      - app/views/auth_sources/_form.html.erb:5
      - app/views/auth_sources/_form_auth_source_ldap.html.erb:20
  - table: auth_sources
    column: attr_login
    spellings:
      attr_login: attr_login_v2
    definition: []
    add:
      db/migrate/20990101000000_rename_attr_login.rb: |
        class RenameAttrLogin < ActiveRecord::Migration[7.1]
          def change
            rename_column :auth_sources, :attr_login, :attr_login_v2
          end
        end
    broken:
      - app/models/auth_source.rb:43
      - app/models/auth_source_ldap.rb:32
      - app/models/auth_source_ldap.rb:35
      - app/models/auth_source_ldap.rb:98
      - app/models/auth_source_ldap.rb:102
      - app/models/auth_source_ldap.rb:105
      - app/models/auth_source_ldap.rb:173
      - app/models/auth_source_ldap.rb:231
      - app/views/auth_sources/_form_auth_source_ldap.html.erb:24
      - extra/svn/Redmine.pm:494
  - table: users
    column: last_login_on
    spellings:
      last_login_on: last_login_on_v2
    definition: []
    add:
      db/migrate/20990101000000_rename_last_login_on.rb: |
        class RenameLastLoginOn < ActiveRecord::Migration[7.1]
          def change
            rename_column :users, :last_login_on, :last_login_on_v2
          end
        end
    broken:
      - app/controllers/account_controller.rb:400
      - app/models/user.rb:344
      - app/models/user.rb:346
      - app/models/user_query.rb:31
      - app/models/user_query.rb:70
      - app/views/my/account.api.rsb:9
      - app/views/users/index.api.rsb:12
      - app/views/users/show.api.rsb:10
      - app/views/users/show.html.erb:20
      - app/views/users/show.html.erb:21
      - lib/tasks/migrate_from_mantis.rake:249
    unsure:
      - app/models/user_query.rb:118
      - app/models/user_query.rb:120
  - table: issue_statuses
    column: is_closed
    spellings:
      is_closed: is_closed_v2
      saved_change_to_is_closed: saved_change_to_is_closed_v2
    definition: []
    add:
      db/migrate/20990101000000_rename_is_closed.rb: |
        class RenameIsClosed < ActiveRecord::Migration[7.1]
          def change
            rename_column :issue_statuses, :is_closed, :is_closed_v2
          end
        end
    broken:
      - app/helpers/issue_statuses_helper.rb:22
      - app/helpers/issues_helper.rb:158
      - app/models/issue.rb:92
      - app/models/issue.rb:983
      - app/models/issue.rb:988
      - app/models/issue.rb:1128
      - app/models/issue.rb:1132
      - app/models/issue.rb:1651
      - app/models/issue_query.rb:847
      - app/models/issue_status.rb:43
      - app/models/issue_status.rb:98
      - app/models/journal.rb:45
      - app/models/query.rb:1346
      - app/models/query.rb:1353
      - app/models/version.rb:69
      - app/views/issue_statuses/_form.html.erb:9
      - app/views/issue_statuses/index.api.rsb:6
      - app/views/issue_statuses/index.html.erb:26
      - app/views/issues/index.api.rsb:7
      - app/views/issues/show.api.rsb:5
      - app/views/issues/show.api.rsb:88
      - app/views/reports/_details.html.erb:59
      - lib/redmine/default_data/loader.rb:150
      - lib/redmine/default_data/loader.rb:151
      - lib/redmine/default_data/loader.rb:152
      - lib/redmine/default_data/loader.rb:153
      - lib/redmine/default_data/loader.rb:154
      - lib/redmine/default_data/loader.rb:155
      - lib/tasks/migrate_from_mantis.rake:34
      - lib/tasks/migrate_from_trac.rake:34
  - table: webhooks
    column: secret
    spellings:
      secret: secret_v2
    definition: []
    add:
      db/migrate/20990101000000_rename_secret.rb: |
        class RenameSecret < ActiveRecord::Migration[7.1]
          def change
            rename_column :webhooks, :secret, :secret_v2
          end
        end
    broken:
      - app/controllers/webhooks_controller.rb:67
      - app/models/webhook.rb:95
      - app/models/webhook.rb:158
      - app/views/webhooks/_form.html.erb:10
  - table: versions
    column: effective_date
    spellings:
      effective_date: effective_date_v2
    definition: []
    add:
      db/migrate/20990101000000_rename_effective_date.rb: |
        class RenameEffectiveDate < ActiveRecord::Migration[7.1]
          def change
            rename_column :versions, :effective_date, :effective_date_v2
          end
        end
    broken:
      - app/controllers/calendars_controller.rb:59
      - app/helpers/application_helper.rb:219
      - app/models/issue.rb:1394
      - app/models/issue_query.rb:663
      - app/models/project.rb:712
      - app/models/project.rb:722
      - app/models/query.rb:1226
      - app/models/version.rb:142
      - app/models/version.rb:166
      - app/models/version.rb:235
      - app/models/version.rb:239
      - app/models/version.rb:269
      - app/models/version.rb:293
      - app/models/version.rb:330
      - app/models/version.rb:331
      - app/models/version.rb:332
      - app/models/version.rb:335
      - app/models/version.rb:341
      - app/models/version.rb:369
      - app/views/projects/settings/_versions.html.erb:45
      - app/views/versions/_form.html.erb:11
      - app/views/versions/_overview.html.erb:3
      - app/views/versions/_overview.html.erb:4
      - app/views/versions/_overview.html.erb:5
      - app/views/versions/index.api.rsb:10
      - app/views/versions/show.api.rsb:8
      - lib/redmine/export/text/versions_text_helper.rb:27
      - lib/tasks/migrate_from_mantis.rake:290
      - lib/tasks/migrate_from_trac.rake:427
  - table: trackers
    column: is_in_roadmap
    spellings:
      is_in_roadmap: is_in_roadmap_v2
    definition: []
    add:
      db/migrate/20990101000000_rename_is_in_roadmap.rb: |
        class RenameIsInRoadmap < ActiveRecord::Migration[7.1]
          def change
            rename_column :trackers, :is_in_roadmap, :is_in_roadmap_v2
          end
        end
    broken:
      - app/controllers/versions_controller.rb:39
      - app/models/tracker.rb:76
      - app/views/trackers/_form.html.erb:14
      - lib/redmine/default_data/loader.rb:158
      - lib/redmine/default_data/loader.rb:159
      - lib/redmine/default_data/loader.rb:160
  - table: auth_sources
    column: tls
    spellings:
      tls: tls_v2
    definition: []
    add:
      db/migrate/20990101000000_rename_tls.rb: |
        class RenameTls < ActiveRecord::Migration[7.1]
          def change
            rename_column :auth_sources, :tls, :tls_v2
          end
        end
    broken:
      - app/models/auth_source.rb:48
      - app/models/auth_source_ldap.rb:115
      - app/models/auth_source_ldap.rb:117
      - app/models/auth_source_ldap.rb:127
      - app/models/auth_source_ldap.rb:130
      - app/models/auth_source_ldap.rb:133
      - app/models/auth_source_ldap.rb:180
      - extra/svn/Redmine.pm:494
