repo: rubygems/rubygems.org
commit: 3c8ea0d4cbe85bd2a2bb5d22486247656a3dfb6c
labelled: by a language model, from reading
skipped:
  keys: 20
  unread: 2
  common: 6
  libraries: 3
renames:
  - table: memberships
    column: confirmed_at
    spellings:
      confirmed_at: confirmed_at_v2
      saved_change_to_confirmed_at: saved_change_to_confirmed_at_v2
    definition:
      - db/schema.rb:437
    add:
      db/migrate/20990101000000_rename_confirmed_at.rb: |
        class RenameConfirmedAt < ActiveRecord::Migration[7.1]
          def change
            rename_column :memberships, :confirmed_at, :confirmed_at_v2
          end
        end
    broken:
      - app/controllers/organizations/invitations_controller.rb:17
      - app/models/membership.rb:9
      - app/models/membership.rb:10
      - app/models/membership.rb:21
      - app/models/membership.rb:25
      - app/models/organization.rb:14
      - app/models/organization.rb:15
      - app/models/organization_onboarding.rb:122
      - app/views/organizations/members/edit.html.erb:21
    unsure:
      - db/seeds.rb:33
  - table: organization_onboardings
    column: organization_handle
    spellings:
      organization_handle: organization_handle_v2
    definition:
      - db/schema.rb:549
    add:
      db/migrate/20990101000000_rename_organization_handle.rb: |
        class RenameOrganizationHandle < ActiveRecord::Migration[7.1]
          def change
            rename_column :organization_onboardings, :organization_handle, :organization_handle_v2
          end
        end
    broken:
      - app/avo/resources/organization_onboarding.rb:15
      - app/controllers/organizations/onboarding/name_controller.rb:18
      - app/models/organization_onboarding.rb:13
      - app/models/organization_onboarding.rb:33
      - app/models/organization_onboarding.rb:106
      - app/models/organization_onboarding.rb:142
      - app/models/organization_onboarding.rb:144
      - app/models/organization_onboarding.rb:145
      - app/models/organization_onboarding.rb:149
      - app/models/organization_onboarding.rb:152
      - app/models/organization_onboarding.rb:155
      - app/models/organization_onboarding.rb:157
      - app/views/organizations/onboarding/_summary.html.erb:23
      - app/views/organizations/onboarding/name/new.html.erb:68
    unsure:
      - app/views/organizations/onboarding/name/new.html.erb:59
  - table: web_hooks
    column: disabled_at
    spellings:
      disabled_at: disabled_at_v2
    definition:
      - db/schema.rb:755
    add:
      db/migrate/20990101000000_rename_disabled_at.rb: |
        class RenameDisabledAt < ActiveRecord::Migration[7.1]
          def change
            rename_column :web_hooks, :disabled_at, :disabled_at_v2
          end
        end
    broken:
      - app/avo/resources/web_hook.rb:34
      - app/models/web_hook.rb:22
      - app/models/web_hook.rb:23
      - app/models/web_hook.rb:44
      - app/models/web_hook.rb:118
      - app/models/web_hook.rb:120
  - table: rubygem_transfers
    column: completed_at
    spellings:
      completed_at: completed_at_v2
    definition:
      - db/schema.rb:608
    add:
      db/migrate/20990101000000_rename_completed_at.rb: |
        class RenameCompletedAt < ActiveRecord::Migration[7.1]
          def change
            rename_column :rubygem_transfers, :completed_at, :completed_at_v2
          end
        end
    broken:
      - app/models/rubygem_transfer.rb:25
  - table: oidc_trusted_publisher_github_actions
    column: workflow_repository_name
    spellings:
      workflow_repository_name: workflow_repository_name_v2
    definition:
      - db/schema.rb:516
      - db/schema.rb:518
    add:
      db/migrate/20990101000000_rename_workflow_repository_name.rb: |
        class RenameWorkflowRepositoryName < ActiveRecord::Migration[7.1]
          def change
            rename_column :oidc_trusted_publisher_github_actions, :workflow_repository_name, :workflow_repository_name_v2
          end
        end
    broken:
      - app/models/oidc/trusted_publisher/github_action.rb:16
      - app/models/oidc/trusted_publisher/github_action.rb:18
      - app/models/oidc/trusted_publisher/github_action.rb:19
      - app/models/oidc/trusted_publisher/github_action.rb:44
      - app/models/oidc/trusted_publisher/github_action.rb:46
      - app/models/oidc/trusted_publisher/github_action.rb:58
      - app/models/oidc/trusted_publisher/github_action.rb:63
      - app/models/oidc/trusted_publisher/github_action.rb:67
      - app/models/oidc/trusted_publisher/github_action.rb:82
      - app/models/oidc/trusted_publisher/github_action.rb:173
      - app/models/oidc/trusted_publisher/github_action.rb:174
      - app/models/oidc/trusted_publisher/github_action.rb:231
      - app/models/oidc/trusted_publisher/github_action.rb:245
      - app/models/oidc/trusted_publisher/github_action.rb:246
      - app/views/components/oidc/trusted_publisher/github_action/form_component.rb:13
