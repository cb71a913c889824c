# Add to .gitlab-ci.yml:  include: .gitlab/downwind.yml
# Set the CI variable DOWNWIND_SOURCE to where pip gets Downwind, such as git+https://HOST/downwind.git
downwind:
  image: python:3.12
  variables:
    GIT_DEPTH: "0"
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - pip install "${DOWNWIND_SOURCE:?set this CI variable}"
    - downwind check --format gitlab > downwind.json || true
    - downwind check
  artifacts:
    when: always
    reports:
      codequality: downwind.json
