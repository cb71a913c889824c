# Add to .gitlab-ci.yml:  include: .gitlab/downwind.yml
# DOWNWIND_SOURCE says where pip gets Downwind, such as git+https://HOST/downwind.git@TAG
# Set it under `variables`, here or in .gitlab-ci.yml: a fork gets none of the project's own variables.
downwind:
  image: python:3.12
  # Every project has this stage, and GitLab makes no pipeline of it alone. So this job joins the branch or merge
  # request pipelines that the project has, and never decides a merge in the place of its tests.
  stage: .post
  needs: []
  inherit:
    default: [tags]
  variables:
    GIT_DEPTH: "0"
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH
    - if: $CI_COMMIT_BRANCH && $CI_COMMIT_BEFORE_SHA !~ /^0+$/
  script:
    - pip install "${DOWNWIND_SOURCE:?say in this job where pip gets Downwind}"
    - downwind check --format gitlab > downwind.json || true
    - downwind check
  artifacts:
    when: always
    reports:
      codequality: downwind.json
