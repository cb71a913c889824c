repo: codebar/planner
commit: ad7d711dbc5265c46c32557feadfe4db9de52fd6
labelled: by a language model, from reading
skipped:
  keys: 12
  unread: 5
  common: 1
renames:
  - table: meetings
    column: slug
    spellings:
      slug: slug_v2
    definition:
      - db/schema.rb:409
      - db/schema.rb:414
    add:
      db/migrate/20990101000000_rename_slug.rb: |
        class RenameSlug < ActiveRecord::Migration[7.1]
          def change
            rename_column :meetings, :slug, :slug_v2
          end
        end
    broken:
      - app/controllers/admin/meeting_invitations_controller.rb:16
      - app/controllers/admin/meetings_controller.rb:57
      - app/controllers/admin/meetings_controller.rb:66
      - app/controllers/invitations_controller.rb:97
      - app/controllers/meetings_controller.rb:15
      - app/models/meeting.rb:16
      - app/models/meeting.rb:30
      - app/models/meeting.rb:56
      - app/models/meeting.rb:58
      - app/models/meeting.rb:60
      - app/views/admin/meetings/_form.html.haml:11
      - app/views/admin/meetings/_invitation_management.html.haml:13
  - table: members
    column: how_you_found_us
    spellings:
      how_you_found_us: how_you_found_us_v2
    definition:
      - db/schema.rb:447
    add:
      db/migrate/20990101000000_rename_how_you_found_us.rb: |
        class RenameHowYouFoundUs < ActiveRecord::Migration[7.1]
          def change
            rename_column :members, :how_you_found_us, :how_you_found_us_v2
          end
        end
    broken:
      - app/controllers/concerns/member_concerns.rb:14
      - app/controllers/member/details_controller.rb:35
      - app/models/member.rb:8
      - app/presenters/how_you_found_us_presenter.rb:42
      - app/presenters/how_you_found_us_presenter.rb:46
      - app/views/member/details/edit.html.haml:32
      - app/views/member/details/edit.html.haml:34
    unsure:
      - app/controllers/concerns/member_concerns.rb:37
      - app/controllers/concerns/member_concerns.rb:39
      - app/controllers/concerns/member_concerns.rb:40
      - app/controllers/member/details_controller.rb:22
      - app/views/member/details/edit.html.haml:28
      - app/views/member/details/edit.html.haml:29
  - table: invitation_logs
    column: error_message
    spellings:
      error_message: error_message_v2
    definition:
      - db/schema.rb:319
    add:
      db/migrate/20990101000000_rename_error_message.rb: |
        class RenameErrorMessage < ActiveRecord::Migration[7.1]
          def change
            rename_column :invitation_logs, :error_message, :error_message_v2
          end
        end
    broken:
      - app/services/invitation_logger.rb:74
      - app/views/admin/workshop_invitation_logs/show.html.haml:38
      - app/views/admin/workshop_invitation_logs/show.html.haml:41
  - table: events
    column: coach_questionnaire
    spellings:
      coach_questionnaire: coach_questionnaire_v2
    definition:
      - db/schema.rb:208
    add:
      db/migrate/20990101000000_rename_coach_questionnaire.rb: |
        class RenameCoachQuestionnaire < ActiveRecord::Migration[7.1]
          def change
            rename_column :events, :coach_questionnaire, :coach_questionnaire_v2
          end
        end
    broken:
      - app/controllers/admin/events_controller.rb:80
      - app/presenters/event_presenter.rb:63
      - app/views/admin/events/_form.html.haml:67
      - app/views/admin/events/show.html.haml:107
      - app/views/admin/events/show.html.haml:109
  - table: addresses
    column: flat
    spellings:
      flat: flat_v2
    definition:
      - db/schema.rb:44
    add:
      db/migrate/20990101000000_rename_flat.rb: |
        class RenameFlat < ActiveRecord::Migration[7.1]
          def change
            rename_column :addresses, :flat, :flat_v2
          end
        end
    broken:
      - app/controllers/admin/sponsors_controller.rb:74
      - app/presenters/address_presenter.rb:10
      - app/presenters/address_presenter.rb:21
      - app/presenters/address_presenter.rb:26
      - app/views/admin/sponsors/_form.html.haml:38
      - lib/services/event_calendar.rb:30
