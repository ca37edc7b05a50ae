openapi: 3.1.0
info:
  title: qoicheck
  version: 0.2.0
paths:
  /v1/checks:
    post:
      summary: Submit Check
      description: Validates the definition and queues it. Repeating a key gives the first check again.
      operationId: submit_check
      security:
      - HTTPBearer: []
      parameters:
      - name: shared
        in: query
        required: false
        schema:
          type: boolean
          description: Whether the whole lab may read it
          default: false
          title: Shared
        description: Whether the whole lab may read it
      - name: idempotency-key
        in: header
        required: false
        schema:
          type: string
          maxLength: 255
          pattern: ^[ -~]*$
          default: ''
          title: Idempotency-Key
      responses:
        '202':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Check'
        '401':
          description: The token is missing, wrong or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '422':
          description: The definition or a parameter is wrong, and `errors` says where
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '429':
          description: Too many requests or queued checks. `Retry-After` says how long to wait
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '503':
          description: The database is unreachable, or the server is stopping
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '400':
          description: The request could not be read
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '413':
          description: The body is larger than the limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Definition'
          application/yaml:
            schema:
              $ref: '#/components/schemas/Definition'
          multipart/form-data:
            schema:
              anyOf:
              - type: object
                description: '`{file: NAME}` in the definition stands for the part called NAME'
                required:
                - definition
                properties:
                  definition:
                    type: string
                    contentMediaType: text/plain
                additionalProperties:
                  type: string
                  contentMediaType: text/plain
              - type: object
                description: A Stan program and its data. `#include NAME` reads the part called NAME
                required:
                - model
                properties:
                  model:
                    type: string
                    contentMediaType: text/plain
                  data:
                    type: string
                    contentMediaType: text/plain
                    description: Stan's JSON or a table
                  kind:
                    type: string
                    enum:
                    - calibration
                    - agreement
                    - prior_predictive
                    - posterior_predictive
                    - holdout
                    - cross_validation
                    - sensitivity
                    - external
                  name:
                    type: string
                additionalProperties:
                  type: string
                  contentMediaType: text/plain
    get:
      summary: List Checks
      description: Your checks, and those shared with the lab. The newest first.
      operationId: list_checks
      security:
      - HTTPBearer: []
      parameters:
      - name: state
        in: query
        required: false
        schema:
          anyOf:
          - enum:
            - queued
            - running
            - succeeded
            - failed
            - cancelled
            type: string
          - type: 'null'
          title: State
      - name: verdict
        in: query
        required: false
        schema:
          anyOf:
          - enum:
            - pass
            - fail
            - undetermined
            type: string
          - type: 'null'
          title: Verdict
      - name: name
        in: query
        required: false
        schema:
          type: string
          maxLength: 200
          pattern: ^[^\x00]*$
          description: Any part
          default: ''
          title: Name
        description: Any part
      - name: owner
        in: query
        required: false
        schema:
          type: string
          maxLength: 64
          pattern: ^[^\x00]*$
          default: ''
          title: Owner
      - name: limit
        in: query
        required: false
        schema:
          type: integer
          maximum: 500
          minimum: 1
          default: 50
          title: Limit
      - name: offset
        in: query
        required: false
        schema:
          type: integer
          maximum: 1000000000
          minimum: 0
          default: 0
          title: Offset
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CheckPage'
        '401':
          description: The token is missing, wrong or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '422':
          description: The definition or a parameter is wrong, and `errors` says where
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '429':
          description: Too many requests or queued checks. `Retry-After` says how long to wait
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '503':
          description: The database is unreachable, or the server is stopping
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
  /v1/checks/validate:
    post:
      summary: Validate Definition
      description: Tries the definition on one data set, and says what a check would compare.
      operationId: validate_definition
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Definition'
          application/yaml:
            schema:
              $ref: '#/components/schemas/Definition'
          multipart/form-data:
            schema:
              anyOf:
              - properties:
                  definition:
                    type: string
                    contentMediaType: text/plain
                additionalProperties:
                  type: string
                  contentMediaType: text/plain
                type: object
                required:
                - definition
                description: '`{file: NAME}` in the definition stands for the part called NAME'
              - properties:
                  model:
                    type: string
                    contentMediaType: text/plain
                  data:
                    type: string
                    contentMediaType: text/plain
                    description: Stan's JSON or a table
                  kind:
                    type: string
                    enum:
                    - calibration
                    - agreement
                    - prior_predictive
                    - posterior_predictive
                    - holdout
                    - cross_validation
                    - sensitivity
                    - external
                  name:
                    type: string
                additionalProperties:
                  type: string
                  contentMediaType: text/plain
                type: object
                required:
                - model
                description: A Stan program and its data. `#include NAME` reads the part called NAME
        required: true
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Outline'
        '401':
          description: The token is missing, wrong or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '422':
          description: The definition or a parameter is wrong, and `errors` says where
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '429':
          description: Too many requests or queued checks. `Retry-After` says how long to wait
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '503':
          description: The database is unreachable, or the server is stopping
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '400':
          description: The request could not be read
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '413':
          description: The body is larger than the limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
      security:
      - HTTPBearer: []
  /v1/checks/compare:
    get:
      summary: Compare Checks
      description: Orders cross-validations of the same data by `elpd`. Give `id` once for each.
      operationId: compare_checks
      security:
      - HTTPBearer: []
      parameters:
      - name: id
        in: query
        required: true
        schema:
          type: array
          items:
            type: string
          minItems: 2
          maxItems: 50
          title: Id
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Ranking'
        '401':
          description: The token is missing, wrong or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '422':
          description: The definition or a parameter is wrong, and `errors` says where
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '429':
          description: Too many requests or queued checks. `Retry-After` says how long to wait
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '503':
          description: The database is unreachable, or the server is stopping
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '404':
          description: There is no such check, or it has no such part
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
  /v1/checks/{id}:
    get:
      summary: Get Check
      description: A check. `wait` holds the reply until it ends, for at most that many seconds.
      operationId: get_check
      security:
      - HTTPBearer: []
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          title: Id
      - name: wait
        in: query
        required: false
        schema:
          type: number
          maximum: 3600
          minimum: 0
          default: 0
          title: Wait
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Check'
        '401':
          description: The token is missing, wrong or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '422':
          description: The definition or a parameter is wrong, and `errors` says where
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '429':
          description: Too many requests or queued checks. `Retry-After` says how long to wait
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '503':
          description: The database is unreachable, or the server is stopping
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '404':
          description: There is no such check, or it has no such part
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
    delete:
      summary: Delete Check
      description: Stops its fits and removes all that is stored for it.
      operationId: delete_check
      security:
      - HTTPBearer: []
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          title: Id
      responses:
        '204':
          description: Successful Response
        '401':
          description: The token is missing, wrong or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '422':
          description: The definition or a parameter is wrong, and `errors` says where
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '429':
          description: Too many requests or queued checks. `Retry-After` says how long to wait
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '503':
          description: The database is unreachable, or the server is stopping
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '403':
          description: Only the check's owner may do this
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '404':
          description: There is no such check, or it has no such part
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
  /v1/checks/{id}/definition:
    get:
      summary: Get Definition
      description: The definition, with its files and defaults filled in. It can be submitted again.
      operationId: get_definition
      security:
      - HTTPBearer: []
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          title: Id
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Definition'
        '401':
          description: The token is missing, wrong or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '422':
          description: The definition or a parameter is wrong, and `errors` says where
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '429':
          description: Too many requests or queued checks. `Retry-After` says how long to wait
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '503':
          description: The database is unreachable, or the server is stopping
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '404':
          description: There is no such check, or it has no such part
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
  /v1/checks/{id}/ranks:
    get:
      summary: Get Ranks
      description: One row for each comparison and each replicate ranked so far.
      operationId: get_ranks
      security:
      - HTTPBearer: []
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          title: Id
      - name: format
        in: query
        required: false
        schema:
          enum:
          - json
          - csv
          type: string
          default: json
          title: Format
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Ranks'
            text/csv: {}
        '401':
          description: The token is missing, wrong or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '422':
          description: The definition or a parameter is wrong, and `errors` says where
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '429':
          description: Too many requests or queued checks. `Retry-After` says how long to wait
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '503':
          description: The database is unreachable, or the server is stopping
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '404':
          description: There is no such check, or it has no such part
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
  /v1/checks/{id}/observations:
    get:
      summary: Get Observations
      description: A cross-validation's `elpd`, Pareto k and PIT for each row.
      operationId: get_observations
      security:
      - HTTPBearer: []
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          title: Id
      - name: format
        in: query
        required: false
        schema:
          enum:
          - json
          - csv
          type: string
          default: json
          title: Format
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Observations'
            text/csv: {}
        '401':
          description: The token is missing, wrong or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '422':
          description: The definition or a parameter is wrong, and `errors` says where
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '429':
          description: Too many requests or queued checks. `Retry-After` says how long to wait
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '503':
          description: The database is unreachable, or the server is stopping
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '404':
          description: There is no such check, or it has no such part
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
  /v1/checks/{id}/plots/{plot}.{format}:
    get:
      summary: Get Plot
      description: A plot of the replicates so far. `name` keeps the comparisons that have it on a side.
      operationId: get_plot
      security:
      - HTTPBearer: []
      parameters:
      - name: plot
        in: path
        required: true
        schema:
          type: string
          title: Plot
      - name: format
        in: path
        required: true
        schema:
          type: string
          title: Format
      - name: id
        in: path
        required: true
        schema:
          type: string
          title: Id
      - name: name
        in: query
        required: false
        schema:
          type: string
          maxLength: 500
          description: As `a`, `a[3]`, `a*` or `a b`
          default: ''
          title: Name
        description: As `a`, `a[3]`, `a*` or `a b`
      responses:
        '200':
          description: Successful Response
          content:
            image/png: {}
            image/svg+xml: {}
            application/pdf: {}
        '401':
          description: The token is missing, wrong or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '422':
          description: The definition or a parameter is wrong, and `errors` says where
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '429':
          description: Too many requests or queued checks. `Retry-After` says how long to wait
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '503':
          description: The database is unreachable, or the server is stopping
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '404':
          description: There is no such check, or it has no such part
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
  /v1/checks/{id}/report:
    get:
      summary: Get Report
      description: The report, as one self-contained file without the uploaded tables.
      operationId: get_report
      security:
      - HTTPBearer: []
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          title: Id
      responses:
        '200':
          description: Successful Response
          content:
            text/html: {}
        '401':
          description: The token is missing, wrong or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '422':
          description: The definition or a parameter is wrong, and `errors` says where
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '429':
          description: Too many requests or queued checks. `Retry-After` says how long to wait
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '503':
          description: The database is unreachable, or the server is stopping
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '404':
          description: There is no such check, or it has no such part
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
  /v1/checks/{id}/replicates:
    get:
      summary: List Replicates
      description: The diagnostics or the error of each replicate that has ended.
      operationId: list_replicates
      security:
      - HTTPBearer: []
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          title: Id
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Replicates'
        '401':
          description: The token is missing, wrong or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '422':
          description: The definition or a parameter is wrong, and `errors` says where
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '429':
          description: Too many requests or queued checks. `Retry-After` says how long to wait
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '503':
          description: The database is unreachable, or the server is stopping
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '404':
          description: There is no such check, or it has no such part
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
  /v1/checks/{id}/replicates/{number}:
    get:
      summary: Get Replicate
      description: One replicate, with its data, its true values and the draws that were ranked.
      operationId: get_replicate
      security:
      - HTTPBearer: []
      parameters:
      - name: number
        in: path
        required: true
        schema:
          type: integer
          title: Number
      - name: id
        in: path
        required: true
        schema:
          type: string
          title: Id
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ReplicateDetail'
        '401':
          description: The token is missing, wrong or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '422':
          description: The definition or a parameter is wrong, and `errors` says where
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '429':
          description: Too many requests or queued checks. `Retry-After` says how long to wait
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '503':
          description: The database is unreachable, or the server is stopping
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '404':
          description: There is no such check, or it has no such part
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '410':
          description: The draws have left the fit store
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
  /v1/checks/{id}/share:
    post:
      summary: Share Check
      description: Lets the whole lab read it, with its data.
      operationId: share_check
      security:
      - HTTPBearer: []
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          title: Id
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Check'
        '401':
          description: The token is missing, wrong or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '422':
          description: The definition or a parameter is wrong, and `errors` says where
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '429':
          description: Too many requests or queued checks. `Retry-After` says how long to wait
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '503':
          description: The database is unreachable, or the server is stopping
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '403':
          description: Only the check's owner may do this
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '404':
          description: There is no such check, or it has no such part
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
  /v1/checks/{id}/unshare:
    post:
      summary: Unshare Check
      description: Makes it yours alone again.
      operationId: unshare_check
      security:
      - HTTPBearer: []
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          title: Id
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Check'
        '401':
          description: The token is missing, wrong or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '422':
          description: The definition or a parameter is wrong, and `errors` says where
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '429':
          description: Too many requests or queued checks. `Retry-After` says how long to wait
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '503':
          description: The database is unreachable, or the server is stopping
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '403':
          description: Only the check's owner may do this
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '404':
          description: There is no such check, or it has no such part
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
  /v1/checks/{id}/cancel:
    post:
      summary: Cancel Check
      description: Stops its fits and keeps its finished replicates. A check that has ended stays as it
        is.
      operationId: cancel_check
      security:
      - HTTPBearer: []
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          title: Id
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Check'
        '401':
          description: The token is missing, wrong or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '422':
          description: The definition or a parameter is wrong, and `errors` says where
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '429':
          description: Too many requests or queued checks. `Retry-After` says how long to wait
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '503':
          description: The database is unreachable, or the server is stopping
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '403':
          description: Only the check's owner may do this
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
        '404':
          description: There is no such check, or it has no such part
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
  /healthz:
    get:
      summary: Health
      description: Answers while the process is alive.
      operationId: health
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
  /readyz:
    get:
      summary: Readiness
      description: Whether checks can be submitted. That needs the database, but not the broker.
      operationId: readiness
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Readiness'
        '503':
          description: The database is unreachable, or the server is stopping
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDocument'
  /metrics:
    get:
      summary: Metrics
      description: The metrics, for Prometheus. They name no user and no check.
      operationId: metrics
      responses:
        '200':
          description: Successful Response
          content:
            text/plain: {}
  /schema.json:
    get:
      summary: Definition Schema
      operationId: definition_schema
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                additionalProperties: true
                type: object
                title: Response Definition Schema
components:
  schemas:
    Agreement:
      properties:
        verdict:
          type: string
          enum:
          - pass
          - fail
          - undetermined
          title: Verdict
        reason:
          type: string
          title: Reason
        warnings:
          items:
            type: string
          type: array
          title: Warnings
        unchecked:
          items:
            $ref: '#/components/schemas/Unchecked'
          type: array
          title: Unchecked
        density:
          anyOf:
          - $ref: '#/components/schemas/Density'
          - type: 'null'
          description: The statements against the program
        derived:
          anyOf:
          - additionalProperties:
              type: string
            type: object
          - type: 'null'
          title: Derived
          description: From the program, by name
        fits:
          $ref: '#/components/schemas/Fits'
        engine:
          anyOf:
          - type: string
            enum:
            - stanli
            - cmdstan
            - rejection
          - type: 'null'
          title: Engine
        engine_version:
          anyOf:
          - type: string
          - type: 'null'
          title: Engine Version
        sampler:
          anyOf:
          - $ref: '#/components/schemas/Sampler'
          - type: 'null'
        seed:
          type: integer
          title: Seed
        alpha:
          type: number
          title: Alpha
        qoicheck_version:
          type: string
          title: Qoicheck Version
        headline:
          anyOf:
          - type: string
          - type: 'null'
          title: Headline
          description: The answer in plain words
        meanings:
          anyOf:
          - items:
              $ref: '#/components/schemas/Meaning'
            type: array
          - type: 'null'
          title: Meanings
          description: Of the listed names
        populations:
          anyOf:
          - $ref: '#/components/schemas/Populations'
          - type: 'null'
          description: Names that are the `same`
        comparisons:
          items:
            $ref: '#/components/schemas/Comparison'
          type: array
          title: Comparisons
        tolerance:
          anyOf:
          - type: number
          - type: 'null'
          title: Tolerance
        estimates:
          items:
            $ref: '#/components/schemas/Estimate'
          type: array
          title: Estimates
          description: The posterior of each compared name
        draws:
          type: integer
          title: Draws
          description: At which the sides were compared
      type: object
      required:
      - verdict
      - reason
      - warnings
      - unchecked
      - fits
      - engine
      - engine_version
      - sampler
      - seed
      - alpha
      - qoicheck_version
      - comparisons
      - estimates
      - draws
      title: Agreement
      description: The result of a check of agreement.
    Check:
      properties:
        id:
          type: string
          title: Id
        name:
          type: string
          title: Name
        kind:
          type: string
          enum:
          - calibration
          - agreement
          - prior_predictive
          - posterior_predictive
          - holdout
          - cross_validation
          - sensitivity
          - external
          title: Kind
        owner:
          type: string
          title: Owner
        shared:
          type: boolean
          title: Shared
          description: Whether the whole lab may read it
        state:
          type: string
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
          title: State
          description: A check that finds a mismatch has still `succeeded`
        verdict:
          anyOf:
          - type: string
            enum:
            - pass
            - fail
            - undetermined
          - type: 'null'
          title: Verdict
        created_at:
          type: string
          format: date-time
          title: Created At
        finished_at:
          anyOf:
          - type: string
            format: date-time
          - type: 'null'
          title: Finished At
        progress:
          $ref: '#/components/schemas/Progress'
        error:
          anyOf:
          - $ref: '#/components/schemas/Problem'
          - type: 'null'
          description: Why the check `failed`
        so_far:
          items:
            type: string
          type: array
          title: So Far
          description: Gaps that are clear while it runs
          default: []
        result:
          anyOf:
          - $ref: '#/components/schemas/Result'
          - $ref: '#/components/schemas/Agreement'
          - $ref: '#/components/schemas/Findings'
          - type: 'null'
          title: Result
          description: Null until the check has `succeeded`
      type: object
      required:
      - id
      - name
      - kind
      - owner
      - shared
      - state
      - verdict
      - created_at
      - finished_at
      - progress
      - error
      - result
      title: Check
    CheckPage:
      properties:
        checks:
          items:
            $ref: '#/components/schemas/CheckSummary'
          type: array
          title: Checks
        total:
          type: integer
          title: Total
          description: How many match, on all pages
      type: object
      required:
      - checks
      - total
      title: CheckPage
    CheckSummary:
      properties:
        id:
          type: string
          title: Id
        name:
          type: string
          title: Name
        kind:
          type: string
          enum:
          - calibration
          - agreement
          - prior_predictive
          - posterior_predictive
          - holdout
          - cross_validation
          - sensitivity
          - external
          title: Kind
        owner:
          type: string
          title: Owner
        shared:
          type: boolean
          title: Shared
          description: Whether the whole lab may read it
        state:
          type: string
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
          title: State
          description: A check that finds a mismatch has still `succeeded`
        verdict:
          anyOf:
          - type: string
            enum:
            - pass
            - fail
            - undetermined
          - type: 'null'
          title: Verdict
        created_at:
          type: string
          format: date-time
          title: Created At
        finished_at:
          anyOf:
          - type: string
            format: date-time
          - type: 'null'
          title: Finished At
        progress:
          $ref: '#/components/schemas/Progress'
        error:
          anyOf:
          - $ref: '#/components/schemas/Problem'
          - type: 'null'
          description: Why the check `failed`
      type: object
      required:
      - id
      - name
      - kind
      - owner
      - shared
      - state
      - verdict
      - created_at
      - finished_at
      - progress
      - error
      title: CheckSummary
    Comparison:
      properties:
        prior:
          type: string
          title: Prior
        posterior:
          type: string
          title: Posterior
        element:
          anyOf:
          - type: string
          - type: 'null'
          title: Element
          description: An index such as `2,3`, or a `by=` label
        claim:
          type: boolean
          title: Claim
          description: Whether it counts toward the check's verdict
        family:
          type: string
          enum:
          - compare
          - automatic
          - explore
          title: Family
        verdict:
          type: string
          enum:
          - fail
          - undetermined
          - noisy
          - suspect
          - pass
          - constant
          title: Verdict
        diagnosis:
          anyOf:
          - type: string
            enum:
            - shifted
            - too_narrow
            - too_wide
            - shape
          - type: 'null'
          title: Diagnosis
          description: Of a `fail` or a `suspect`
        decided_by:
          anyOf:
          - type: string
            enum:
            - paired
            - own_ranks
            - ranks
          - type: 'null'
          title: Decided By
        paired:
          anyOf:
          - $ref: '#/components/schemas/Paired'
          - type: 'null'
          description: Null if the sides cannot be paired
        summary:
          type: string
          title: Summary
        replicates:
          type: integer
          title: Replicates
          description: How many ranks it has
        p_value:
          anyOf:
          - type: number
          - type: 'null'
          title: P Value
          description: Of the plotted ranks
        p_adjusted:
          anyOf:
          - type: number
          - type: 'null'
          title: P Adjusted
          description: Of the ranks that decide
        bias:
          anyOf:
          - type: number
          - type: 'null'
          title: Bias
          description: Mean of (posterior mean - prior value)
        bias_interval:
          anyOf:
          - prefixItems:
            - type: number
            - type: number
            type: array
            maxItems: 2
            minItems: 2
          - type: 'null'
          title: Bias Interval
          description: At 95%
        spread:
          anyOf:
          - type: number
          - type: 'null'
          title: Spread
          description: 1 is right. Above 1, the posterior side is too narrow
        coverage_90:
          anyOf:
          - type: number
          - type: 'null'
          title: Coverage 90
          description: Of the central 90% intervals
        ecdf_gap:
          anyOf:
          - type: number
          - type: 'null'
          title: Ecdf Gap
          description: The rank ECDF's farthest from uniform
        detectable_gap:
          anyOf:
          - type: number
          - type: 'null'
          title: Detectable Gap
          description: The band's largest half-width, at the level at which it alone would fail
        contraction:
          anyOf:
          - type: number
          - type: 'null'
          title: Contraction
          description: 1 - posterior over prior variance
        noise_share:
          anyOf:
          - $ref: '#/components/schemas/NoiseShare'
          - type: 'null'
      type: object
      required:
      - prior
      - posterior
      - element
      - claim
      - family
      - verdict
      - summary
      - replicates
      title: Comparison
      description: The test of one element of one pair.
    Confirmation:
      properties:
        after:
          type: integer
          title: After
          description: Replicates
        replicates:
          type: integer
          title: Replicates
          description: In all
        alpha:
          type: number
          title: Alpha
          description: The level at which they were all judged
      type: object
      required:
      - after
      - replicates
      - alpha
      title: Confirmation
      description: A marginal failure, after which the check went on.
    Definition:
      properties:
        name:
          type: string
          maxLength: 200
          pattern: ^[^\x00-\x1f\x7f-\x9f]*$
          title: Name
          default: Unnamed check
        kind:
          type: string
          enum:
          - calibration
          - agreement
          - prior_predictive
          - posterior_predictive
          - holdout
          - cross_validation
          - sensitivity
          - external
          title: Kind
          default: calibration
        model:
          type: string
          title: Model
          description: The Stan program
          default: ''
        includes:
          additionalProperties:
            type: string
          type: object
          title: Includes
          description: Texts for `#include`
        prior:
          type: string
          title: Prior
          description: Statements that draw the parameters
          default: ''
        simulator:
          type: string
          title: Simulator
          description: A Stan program that draws everything
          default: ''
        datasets:
          anyOf:
          - type: string
          - items: {}
            type: array
          - additionalProperties: true
            type: object
          - type: 'null'
          title: Datasets
          description: Simulated elsewhere, as JSON
        observed:
          anyOf:
          - type: string
          - items: {}
            type: array
          - additionalProperties: true
            type: object
          - type: 'null'
          title: Observed
          description: Real data, as CSV or Stan's JSON
        data:
          type: string
          title: Data
          description: Statements for what is known when fitting
          default: ''
        response:
          type: string
          title: Response
          description: Statements that draw the outcome
          default: ''
        outcome:
          anyOf:
          - type: string
          - items:
              type: string
            type: array
          title: Outcome
          description: The data to derive a response for, where that is ambiguous
          default: []
        log_lik:
          anyOf:
          - type: string
          - type: 'null'
          title: Log Lik
          description: The log-likelihood of each observation
        discard_if:
          anyOf:
          - type: string
          - type: 'null'
          title: Discard If
          description: When to draw a data set again
        grids:
          additionalProperties:
            $ref: '#/components/schemas/Grid'
          type: object
          title: Grids
        quantities:
          additionalProperties:
            type: string
          type: object
          title: Quantities
        compare:
          items:
            $ref: '#/components/schemas/Pairing'
          type: array
          title: Compare
          description: Claims, which decide the verdict
          default: []
        explore:
          items:
            $ref: '#/components/schemas/Pairing'
          type: array
          title: Explore
          description: Questions, which are only reported
          default: []
        plausible:
          additionalProperties:
            prefixItems:
            - anyOf:
              - type: number
              - type: 'null'
            - anyOf:
              - type: number
              - type: 'null'
            type: array
            maxItems: 2
            minItems: 2
          type: object
          title: Plausible
          description: 'Prior predictive: a name''s lowest and highest value'
        holdout:
          $ref: '#/components/schemas/Holdout'
          default:
            set: ''
            divided: false
        folds:
          anyOf:
          - type: integer
            ge: 2
          - type: 'null'
          title: Folds
          description: To refit
        folds_by:
          anyOf:
          - type: string
          - type: 'null'
          title: Folds By
          description: A column, whose groups stay whole
        alternatives:
          additionalProperties:
            additionalProperties: true
            type: object
          type: object
          title: Alternatives
          description: The fields that differ
        values:
          anyOf:
          - type: string
          - items: {}
            type: array
          - additionalProperties: true
            type: object
          - type: 'null'
          title: Values
          description: Draws or ranks from other software
        replicates:
          anyOf:
          - type: integer
            ge: 1
          - type: 'null'
          title: Replicates
          description: 100, or all that are uploaded
        seed:
          type: integer
          exclusiveMaximum: 9.223372036854776e+18
          minimum: 0.0
          title: Seed
          default: 1
        alpha:
          type: number
          maximum: 0.5
          minimum: 1.0e-06
          title: Alpha
          default: 0.05
        tolerance:
          type: number
          maximum: 10.0
          minimum: 0.001
          title: Tolerance
          description: A gap, in posterior SDs
          default: 0.1
        confirm:
          type: boolean
          title: Confirm
          description: Whether a marginal failure gets more replicates
          default: true
        max_rank:
          type: integer
          minimum: 1.0
          title: Max Rank
          default: 99
        sampler:
          $ref: '#/components/schemas/Sampler'
          default:
            engine: auto
            method: nuts
            tune: true
            chains: 1
            max_treedepth: 10
            digits: 0
      additionalProperties: false
      type: object
      title: Definition
      description: 'One check. It is data: no part of it is run as Python.'
    Density:
      properties:
        distance:
          anyOf:
          - type: number
          - type: 'null'
          title: Distance
          description: In posterior SDs. Null if nothing was compared
        statements:
          items:
            $ref: '#/components/schemas/Mismatch'
          type: array
          title: Statements
          description: Those that differ
          default: []
        unchecked:
          items:
            type: string
          type: array
          title: Unchecked
          description: Names whose part is left out
          default: []
        verdict:
          type: string
          enum:
          - same
          - negligible
          - differ
          - unchecked
          title: Verdict
      type: object
      required:
      - distance
      - verdict
      title: Density
      description: The comparison over all the fits that had one, as root mean squares.
    DensityGap:
      properties:
        distance:
          anyOf:
          - type: number
          - type: 'null'
          title: Distance
          description: In posterior SDs. Null if nothing was compared
        statements:
          items:
            $ref: '#/components/schemas/Mismatch'
          type: array
          title: Statements
          description: Those that differ
          default: []
        unchecked:
          items:
            type: string
          type: array
          title: Unchecked
          description: Names whose part is left out
          default: []
      type: object
      required:
      - distance
      title: DensityGap
      description: The comparison over the draws of one fit.
    Diagnostics:
      properties:
        recipe:
          type: string
          title: Recipe
          description: How it warmed up. For a pilot, how its first chain did
        chains:
          type: integer
          title: Chains
        iterations:
          type: integer
          title: Iterations
          description: Per chain, after warm-up
        draws:
          type: integer
          title: Draws
          description: Kept over all chains. The counts below are among these
        adapt_delta:
          type: number
          title: Adapt Delta
        rhat:
          anyOf:
          - type: number
          - type: 'null'
          title: Rhat
          description: Null if a chain did not move
        ess_bulk:
          type: number
          title: Ess Bulk
        ess_tail:
          type: number
          title: Ess Tail
        divergences:
          type: integer
          title: Divergences
        diverged_before:
          type: boolean
          title: Diverged Before
          description: In a run with a larger step
          default: false
        treedepth:
          type: integer
          title: Treedepth
          description: The deepest tree
        treedepth_hits:
          type: integer
          title: Treedepth Hits
          description: Draws that reached `max_treedepth`
      type: object
      required:
      - recipe
      - chains
      - iterations
      - draws
      - adapt_delta
      - rhat
      - ess_bulk
      - ess_tail
      - divergences
      - treedepth
      - treedepth_hits
      title: Diagnostics
      description: The diagnostics of the NUTS run that was kept. R-hat and ESS are the worst parameter's.
    Estimate:
      properties:
        name:
          type: string
          title: Name
        element:
          anyOf:
          - type: string
          - type: 'null'
          title: Element
          description: An index such as `2,3`, or a `by=` label
        mean:
          anyOf:
          - type: number
          - type: 'null'
          title: Mean
        sd:
          anyOf:
          - type: number
          - type: 'null'
          title: Sd
        median:
          anyOf:
          - type: number
          - type: 'null'
          title: Median
        interval_90:
          prefixItems:
          - anyOf:
            - type: number
            - type: 'null'
          - anyOf:
            - type: number
            - type: 'null'
          type: array
          maxItems: 2
          minItems: 2
          title: Interval 90
      type: object
      required:
      - name
      - element
      - mean
      - sd
      - median
      - interval_90
      title: Estimate
      description: A quantity's distribution over the draws.
    Findings:
      properties:
        verdict:
          anyOf:
          - type: string
            const: undetermined
          - type: 'null'
          title: Verdict
          description: Null unless a fit is unsound
        reason:
          type: string
          title: Reason
        warnings:
          items:
            type: string
          type: array
          title: Warnings
        unchecked:
          items:
            $ref: '#/components/schemas/Unchecked'
          type: array
          title: Unchecked
        density:
          anyOf:
          - $ref: '#/components/schemas/Density'
          - type: 'null'
          description: The statements against the program
        derived:
          anyOf:
          - additionalProperties:
              type: string
            type: object
          - type: 'null'
          title: Derived
          description: From the program, by name
        fits:
          $ref: '#/components/schemas/Fits'
        engine:
          anyOf:
          - type: string
            enum:
            - stanli
            - cmdstan
            - rejection
          - type: 'null'
          title: Engine
        engine_version:
          anyOf:
          - type: string
          - type: 'null'
          title: Engine Version
        sampler:
          anyOf:
          - $ref: '#/components/schemas/Sampler'
          - type: 'null'
        seed:
          type: integer
          title: Seed
        alpha:
          type: number
          title: Alpha
        qoicheck_version:
          type: string
          title: Qoicheck Version
        kind:
          type: string
          enum:
          - calibration
          - agreement
          - prior_predictive
          - posterior_predictive
          - holdout
          - cross_validation
          - sensitivity
          - external
          title: Kind
        statistics:
          items:
            $ref: '#/components/schemas/Statistic'
          type: array
          title: Statistics
          default: []
        estimates:
          items:
            $ref: '#/components/schemas/Estimate'
          type: array
          title: Estimates
          description: What reads no outcome
          default: []
        ranges:
          items:
            $ref: '#/components/schemas/Range'
          type: array
          title: Ranges
          default: []
        elpd:
          anyOf:
          - type: number
          - type: 'null'
          title: Elpd
        elpd_se:
          anyOf:
          - type: number
          - type: 'null'
          title: Elpd Se
        p_loo:
          anyOf:
          - type: number
          - type: 'null'
          title: P Loo
        pit_p_value:
          anyOf:
          - type: number
          - type: 'null'
          title: Pit P Value
          description: Of the test that the PITs are uniform
        max_pareto_k:
          anyOf:
          - type: number
          - type: 'null'
          title: Max Pareto K
        influential:
          items:
            $ref: '#/components/schemas/Influential'
          type: array
          title: Influential
          description: The largest Pareto k
          default: []
        sensitivities:
          items:
            $ref: '#/components/schemas/Sensitivity'
          type: array
          title: Sensitivities
          default: []
        alternatives:
          items:
            $ref: '#/components/schemas/Refitted'
          type: array
          title: Alternatives
          default: []
        plots:
          items:
            type: string
          type: array
          title: Plots
          default: []
        draws:
          type: integer
          title: Draws
          description: Of each fit
      type: object
      required:
      - verdict
      - reason
      - warnings
      - unchecked
      - fits
      - engine
      - engine_version
      - sampler
      - seed
      - alpha
      - qoicheck_version
      - kind
      - draws
      title: Findings
      description: The result of a check on real data. What its kind does not give is null or empty.
    Fits:
      properties:
        ranked:
          type: integer
          title: Ranked
          description: Or `checked`
        unconverged:
          type: integer
          title: Unconverged
        timed_out:
          type: integer
          title: Timed Out
        failed:
          type: integer
          title: Failed
        discarded:
          type: integer
          title: Discarded
        with_divergences:
          type: integer
          title: With Divergences
        retried_for_divergences:
          type: integer
          title: Retried For Divergences
        with_treedepth_hits:
          type: integer
          title: With Treedepth Hits
        rhat:
          anyOf:
          - type: number
          - type: 'null'
          title: Rhat
        ess_bulk:
          anyOf:
          - type: number
          - type: 'null'
          title: Ess Bulk
        ess_tail:
          anyOf:
          - type: number
          - type: 'null'
          title: Ess Tail
      type: object
      required:
      - ranked
      - unconverged
      - timed_out
      - failed
      - discarded
      - with_divergences
      - retried_for_divergences
      - with_treedepth_hits
      - rhat
      - ess_bulk
      - ess_tail
      title: Fits
      description: The replicates' fits, in sum. R-hat and ESS are the worst among the sound ones.
    Grid:
      properties:
        rows:
          anyOf:
          - type: integer
            ge: 1
          - type: 'null'
          title: Rows
        table:
          anyOf:
          - type: string
          - items: {}
            type: array
          - additionalProperties: true
            type: object
          - type: 'null'
          title: Table
          description: Rows, as CSV
        cross:
          type: string
          title: Cross
          description: Vectors, whose combinations are the rows
          default: ''
        set:
          type: string
          title: Set
          description: Statements, in order, that replace or add names
          default: ''
        unseen:
          anyOf:
          - type: string
          - items:
              type: string
            type: array
          - additionalProperties:
              type: string
            type: object
          title: Unseen
          description: Indices that get a new group in each row
      additionalProperties: false
      type: object
      title: Grid
      description: 'A reference population: the same model with some names replaced.'
    Health:
      properties:
        status:
          type: string
          const: ok
          title: Status
          default: ok
      type: object
      title: Health
    Holdout:
      properties:
        fraction:
          anyOf:
          - type: number
            exclusiveMaximum: 1.0
            exclusiveMinimum: 0.0
          - type: 'null'
          title: Fraction
          description: Half, by default
        by:
          anyOf:
          - type: string
          - type: 'null'
          title: By
          description: A column, whose groups are held out whole
        table:
          anyOf:
          - type: string
          - items: {}
            type: array
          - additionalProperties: true
            type: object
          - type: 'null'
          title: Table
          description: The held-out rows, as a second table
        set:
          type: string
          title: Set
          description: Statements for the held-out rows, as in a grid
          default: ''
        divided:
          anyOf:
          - type: integer
            minimum: 2.0
          - type: boolean
          title: Divided
          description: A number of blocks, or true
          default: false
      additionalProperties: false
      type: object
      title: Holdout
      description: Which rows are kept from the fit.
    Influential:
      properties:
        row:
          type: integer
          title: Row
        pareto_k:
          anyOf:
          - type: number
          - type: 'null'
          title: Pareto K
          description: Null if it is infinite
      type: object
      required:
      - row
      - pareto_k
      title: Influential
    Line:
      properties:
        field:
          type: string
          title: Field
        line:
          anyOf:
          - type: integer
          - type: 'null'
          title: Line
        source:
          type: string
          title: Source
      type: object
      required:
      - field
      - line
      - source
      title: Line
      description: A line of the definition or of the program.
    Meaning:
      properties:
        name:
          type: string
          title: Name
        formula:
          type: string
          title: Formula
        population:
          type: string
          title: Population
          description: In words, if it is a summary over a grid
          default: ''
      type: object
      required:
      - name
      - formula
      title: Meaning
      description: What a compared name stands for.
    Mismatch:
      properties:
        field:
          type: string
          title: Field
        line:
          anyOf:
          - type: integer
          - type: 'null'
          title: Line
        source:
          type: string
          title: Source
        name:
          type: string
          title: Name
        distance:
          type: number
          title: Distance
        through:
          items:
            $ref: '#/components/schemas/Line'
          type: array
          title: Through
          description: The computed statements that it reads
        program:
          items:
            $ref: '#/components/schemas/Line'
          type: array
          title: Program
          description: The program's lines for that name
      type: object
      required:
      - field
      - line
      - source
      - name
      - distance
      - through
      - program
      title: Mismatch
      description: A statement whose density is not the one that the program gives its name.
    NoiseShare:
      properties:
        prior:
          anyOf:
          - type: number
          - type: 'null'
          title: Prior
        posterior:
          anyOf:
          - type: number
          - type: 'null'
          title: Posterior
      type: object
      required:
      - prior
      - posterior
      title: NoiseShare
      description: The share of each side's variance that is a grid's simulation noise.
    Observation:
      properties:
        row:
          type: integer
          title: Row
        elpd:
          anyOf:
          - type: number
          - type: 'null'
          title: Elpd
        pareto_k:
          anyOf:
          - type: number
          - type: 'null'
          title: Pareto K
        pit:
          anyOf:
          - type: number
          - type: 'null'
          title: Pit
        fold:
          anyOf:
          - type: integer
          - type: 'null'
          title: Fold
      type: object
      required:
      - row
      - elpd
      - pareto_k
      - pit
      - fold
      title: Observation
    Observations:
      properties:
        observations:
          items:
            $ref: '#/components/schemas/Observation'
          type: array
          title: Observations
      type: object
      required:
      - observations
      title: Observations
    Outline:
      properties:
        valid:
          type: boolean
          const: true
          title: Valid
          default: true
        kind:
          type: string
          enum:
          - calibration
          - agreement
          - prior_predictive
          - posterior_predictive
          - holdout
          - cross_validation
          - sensitivity
          - external
          title: Kind
        engine:
          anyOf:
          - type: string
            enum:
            - stanli
            - cmdstan
            - rejection
          - type: 'null'
          title: Engine
          description: Null where nothing is fitted
        sampler:
          $ref: '#/components/schemas/Sampler'
        replicates:
          type: integer
          title: Replicates
          description: On observed data, the number of fits
        replicates_to_confirm:
          anyOf:
          - type: integer
          - type: 'null'
          title: Replicates To Confirm
          description: In all, after a marginal failure. Null if it cannot go on
        max_rank:
          type: integer
          title: Max Rank
        alpha:
          type: number
          title: Alpha
        tolerance:
          type: number
          title: Tolerance
          default: 0.1
        pairs:
          items:
            $ref: '#/components/schemas/Pair'
          type: array
          title: Pairs
          default: []
        meanings:
          items:
            $ref: '#/components/schemas/Meaning'
          type: array
          title: Meanings
          default: []
        derived:
          additionalProperties:
            type: string
          type: object
          title: Derived
          description: Statements taken from the program
          default: {}
        funnels:
          items:
            type: string
          type: array
          title: Funnels
          description: The program's centred effects
          default: []
        quantities:
          items:
            type: string
          type: array
          title: Quantities
          default: []
        unchecked:
          items:
            $ref: '#/components/schemas/Unchecked'
          type: array
          title: Unchecked
        from_stan:
          items:
            type: string
          type: array
          title: From Stan
          description: Names whose statements Stan's output replaces on the posterior side
          default: []
        warnings:
          items:
            type: string
          type: array
          title: Warnings
          default: []
        fallback:
          anyOf:
          - type: string
            enum:
            - cmdstan
            - no_rewrites
          - type: 'null'
          title: Fallback
          description: How the check started again, after stanli was found wrong
      type: object
      required:
      - kind
      - engine
      - sampler
      - replicates
      - max_rank
      - alpha
      - unchecked
      title: Outline
      description: What a valid definition will compare, and on which engine.
    Pair:
      properties:
        prior:
          type: string
          title: Prior
        posterior:
          type: string
          title: Posterior
        family:
          type: string
          enum:
          - compare
          - automatic
          - explore
          title: Family
      type: object
      required:
      - prior
      - posterior
      - family
      title: Pair
      description: A prior-side name and the posterior-side name that it is ranked among.
    Paired:
      properties:
        verdict:
          type: string
          enum:
          - same
          - differ
          - unclear
          title: Verdict
        distance:
          anyOf:
          - type: number
          - type: 'null'
          title: Distance
          description: The root mean square gap, in posterior SDs
        distance_upper:
          anyOf:
          - type: number
          - type: 'null'
          title: Distance Upper
          description: With 3 standard errors added under the root
        difference:
          anyOf:
          - type: number
          - type: 'null'
          title: Difference
          description: The mean of (posterior side - prior side)
        relative:
          anyOf:
          - type: number
          - type: 'null'
          title: Relative
          description: The root mean square gap over that of the prior side
        in_words:
          type: string
          title: In Words
          description: Such as `13% lower than`. Empty unless they `differ`
      type: object
      required:
      - verdict
      - distance
      - distance_upper
      - difference
      - relative
      - in_words
      title: Paired
      description: The posterior side against the prior side at the same draws, without simulation noise.
    Pairing:
      properties:
        prior:
          anyOf:
          - type: string
          - items:
              type: string
            type: array
          title: Prior
        posterior:
          anyOf:
          - type: string
          - items:
              type: string
            type: array
          title: Posterior
      additionalProperties: false
      type: object
      required:
      - prior
      - posterior
      title: Pairing
      description: Every prior-side name against every posterior-side name.
    Populations:
      items:
        items:
          type: string
        type: array
      type: array
    Problem:
      properties:
        message:
          type: string
          title: Message
        field:
          anyOf:
          - type: string
          - type: 'null'
          title: Field
          description: Such as `prior` or `grids.new.set`
        line:
          anyOf:
          - type: integer
          - type: 'null'
          title: Line
          description: Counted from 1 within the field's text
        column:
          anyOf:
          - type: integer
          - type: 'null'
          title: Column
        source:
          anyOf:
          - type: string
          - type: 'null'
          title: Source
          description: The text of that line
        file:
          anyOf:
          - type: string
          - type: 'null'
          title: File
          description: The submitted file that holds the field
        file_line:
          anyOf:
          - type: integer
          - type: 'null'
          title: File Line
          description: The line within that file
      type: object
      required:
      - message
      title: Problem
      description: A fault, and the place in the definition that caused it.
    Progress:
      properties:
        total:
          type: integer
          title: Total
          description: It grows to confirm a failure, and shrinks on an early stop
        done:
          type: integer
          title: Done
          description: Replicates that have ended, sound or not
        failed:
          type: integer
          title: Failed
          description: Those among `done` that failed or did not converge
        reused:
          type: integer
          title: Reused
          description: Those among `done` whose fit came from the store
      type: object
      required:
      - total
      - done
      - failed
      - reused
      title: Progress
    Range:
      properties:
        name:
          type: string
          title: Name
        minimum:
          anyOf:
          - type: number
          - type: 'null'
          title: Minimum
        interval_99:
          prefixItems:
          - anyOf:
            - type: number
            - type: 'null'
          - anyOf:
            - type: number
            - type: 'null'
          type: array
          maxItems: 2
          minItems: 2
          title: Interval 99
        median:
          anyOf:
          - type: number
          - type: 'null'
          title: Median
        maximum:
          anyOf:
          - type: number
          - type: 'null'
          title: Maximum
        observed:
          anyOf:
          - prefixItems:
            - anyOf:
              - type: number
              - type: 'null'
            - anyOf:
              - type: number
              - type: 'null'
            type: array
            maxItems: 2
            minItems: 2
          - type: 'null'
          title: Observed
          description: The least and the greatest
        plausible:
          anyOf:
          - prefixItems:
            - anyOf:
              - type: number
              - type: 'null'
            - anyOf:
              - type: number
              - type: 'null'
            type: array
            maxItems: 2
            minItems: 2
          - type: 'null'
          title: Plausible
        share_outside:
          anyOf:
          - type: number
          - type: 'null'
          title: Share Outside
          description: Of the values
        share_of_datasets:
          anyOf:
          - type: number
          - type: 'null'
          title: Share Of Datasets
          description: With at least one value outside
      type: object
      required:
      - name
      - minimum
      - interval_99
      - median
      - maximum
      - observed
      - plausible
      - share_outside
      - share_of_datasets
      title: Range
      description: The spread of all the elements of a name, over all the simulated data sets.
    Rank:
      properties:
        replicate:
          type: integer
          title: Replicate
        prior:
          type: string
          title: Prior
        posterior:
          type: string
          title: Posterior
        element:
          anyOf:
          - type: string
          - type: 'null'
          title: Element
        rank:
          anyOf:
          - type: integer
          - type: 'null'
          title: Rank
          description: Null if a value was NaN
        max_rank:
          type: integer
          title: Max Rank
        prior_value:
          anyOf:
          - type: number
          - type: 'null'
          title: Prior Value
        posterior_mean:
          anyOf:
          - type: number
          - type: 'null'
          title: Posterior Mean
      type: object
      required:
      - replicate
      - prior
      - posterior
      - element
      - rank
      - max_rank
      - prior_value
      - posterior_mean
      title: Rank
    Ranking:
      properties:
        verdict:
          anyOf:
          - type: string
          - type: 'null'
          title: Verdict
          description: '`undetermined` if a fit is unsound, or else null'
        reason:
          type: string
          title: Reason
        warnings:
          items:
            type: string
          type: array
          title: Warnings
        checks:
          items:
            $ref: '#/components/schemas/Standing'
          type: array
          title: Checks
      type: object
      required:
      - verdict
      - reason
      - warnings
      - checks
      title: Ranking
      description: Cross-validations of the same data, the best first.
    Ranks:
      properties:
        ranks:
          items:
            $ref: '#/components/schemas/Rank'
          type: array
          title: Ranks
      type: object
      required:
      - ranks
      title: Ranks
    Readiness:
      properties:
        status:
          type: string
          enum:
          - ok
          - degraded
          title: Status
          description: '`degraded` while the broker is down'
        database:
          type: string
          const: ok
          title: Database
          default: ok
        broker:
          anyOf:
          - type: string
            enum:
            - ok
            - unreachable
          - type: 'null'
          title: Broker
          description: Null with local workers
      type: object
      required:
      - status
      - broker
      title: Readiness
    Refitted:
      properties:
        name:
          type: string
          title: Name
        element:
          anyOf:
          - type: string
          - type: 'null'
          title: Element
          description: An index such as `2,3`, or a `by=` label
        mean:
          anyOf:
          - type: number
          - type: 'null'
          title: Mean
        sd:
          anyOf:
          - type: number
          - type: 'null'
          title: Sd
        median:
          anyOf:
          - type: number
          - type: 'null'
          title: Median
        interval_90:
          prefixItems:
          - anyOf:
            - type: number
            - type: 'null'
          - anyOf:
            - type: number
            - type: 'null'
          type: array
          maxItems: 2
          minItems: 2
          title: Interval 90
        alternative:
          anyOf:
          - type: string
          - type: 'null'
          title: Alternative
          description: Null for the definition itself
        shift:
          anyOf:
          - type: number
          - type: 'null'
          title: Shift
          description: Of the mean, in the definition's own posterior SDs
      type: object
      required:
      - name
      - element
      - mean
      - sd
      - median
      - interval_90
      - alternative
      - shift
      title: Refitted
    Replicate:
      properties:
        replicate:
          type: integer
          title: Replicate
        status:
          type: string
          enum:
          - ranked
          - checked
          - unconverged
          - timed_out
          - failed
          title: Status
        error:
          anyOf:
          - $ref: '#/components/schemas/Problem'
          - type: 'null'
        engine_version:
          anyOf:
          - type: string
          - type: 'null'
          title: Engine Version
        diagnostics:
          anyOf:
          - $ref: '#/components/schemas/Diagnostics'
          - type: 'null'
        trials:
          items:
            $ref: '#/components/schemas/Trial'
          type: array
          title: Trials
          description: The recipes that a pilot tried
          default: []
        noise_shares:
          items:
            type: number
          type: array
          title: Noise Shares
          description: In the first replicates, each pair's noise over its variance
          default: []
        density:
          anyOf:
          - $ref: '#/components/schemas/DensityGap'
          - type: 'null'
          description: Null where it was not compared
        reused:
          type: boolean
          title: Reused
          description: Whether its fit came from the store
          default: false
        witnessed:
          anyOf:
          - type: boolean
          - type: 'null'
          title: Witnessed
          description: Whether stanli's values were confirmed. Null on other engines
        dataset:
          anyOf:
          - type: integer
          - type: 'null'
          title: Dataset
          description: Its position among the `datasets`
        discarded:
          type: integer
          title: Discarded
          description: Data sets that `discard_if` refused before it
          default: 0
        pilot:
          type: boolean
          title: Pilot
          description: One of the first four, or a later fit whose extra chains disagreed
          default: false
        out_of_bounds:
          anyOf:
          - type: string
          - type: 'null'
          title: Out Of Bounds
          description: A true value that the program's declaration rules out
        extreme:
          anyOf:
          - type: string
          - type: 'null'
          title: Extreme
          description: A simulated value of extreme magnitude
      type: object
      required:
      - replicate
      - status
      title: Replicate
      description: 'How one replicate ended. Only a `ranked` one counts toward the comparisons.


        On observed data it is one fit, of all the rows, a split or an alternative, and ends `checked`.'
    ReplicateDetail:
      properties:
        replicate:
          type: integer
          title: Replicate
        status:
          type: string
          enum:
          - ranked
          - checked
          - unconverged
          - timed_out
          - failed
          title: Status
        error:
          anyOf:
          - $ref: '#/components/schemas/Problem'
          - type: 'null'
        engine_version:
          anyOf:
          - type: string
          - type: 'null'
          title: Engine Version
        diagnostics:
          anyOf:
          - $ref: '#/components/schemas/Diagnostics'
          - type: 'null'
        trials:
          items:
            $ref: '#/components/schemas/Trial'
          type: array
          title: Trials
          description: The recipes that a pilot tried
          default: []
        noise_shares:
          items:
            type: number
          type: array
          title: Noise Shares
          description: In the first replicates, each pair's noise over its variance
          default: []
        density:
          anyOf:
          - $ref: '#/components/schemas/DensityGap'
          - type: 'null'
          description: Null where it was not compared
        reused:
          type: boolean
          title: Reused
          description: Whether its fit came from the store
          default: false
        witnessed:
          anyOf:
          - type: boolean
          - type: 'null'
          title: Witnessed
          description: Whether stanli's values were confirmed. Null on other engines
        dataset:
          anyOf:
          - type: integer
          - type: 'null'
          title: Dataset
          description: Its position among the `datasets`
        discarded:
          type: integer
          title: Discarded
          description: Data sets that `discard_if` refused before it
          default: 0
        pilot:
          type: boolean
          title: Pilot
          description: One of the first four, or a later fit whose extra chains disagreed
          default: false
        out_of_bounds:
          anyOf:
          - type: string
          - type: 'null'
          title: Out Of Bounds
          description: A true value that the program's declaration rules out
        extreme:
          anyOf:
          - type: string
          - type: 'null'
          title: Extreme
          description: A simulated value of extreme magnitude
        data:
          additionalProperties: true
          type: object
          title: Data
        true_values:
          additionalProperties: true
          type: object
          title: True Values
        draws:
          additionalProperties: true
          type: object
          title: Draws
          description: The first index is the draw
      type: object
      required:
      - replicate
      - status
      - data
      - true_values
      - draws
      title: ReplicateDetail
      description: A replicate with its arrays. As in Stan's JSON, `NaN`, `Inf` and `-Inf` are texts.
    Replicates:
      properties:
        replicates:
          items:
            $ref: '#/components/schemas/Replicate'
          type: array
          title: Replicates
      type: object
      required:
      - replicates
      title: Replicates
    Result:
      properties:
        verdict:
          type: string
          enum:
          - pass
          - fail
          - undetermined
          title: Verdict
        reason:
          type: string
          title: Reason
        warnings:
          items:
            type: string
          type: array
          title: Warnings
        unchecked:
          items:
            $ref: '#/components/schemas/Unchecked'
          type: array
          title: Unchecked
        density:
          anyOf:
          - $ref: '#/components/schemas/Density'
          - type: 'null'
          description: The statements against the program
        derived:
          anyOf:
          - additionalProperties:
              type: string
            type: object
          - type: 'null'
          title: Derived
          description: From the program, by name
        fits:
          $ref: '#/components/schemas/Fits'
        engine:
          anyOf:
          - type: string
            enum:
            - stanli
            - cmdstan
            - rejection
          - type: 'null'
          title: Engine
        engine_version:
          anyOf:
          - type: string
          - type: 'null'
          title: Engine Version
        sampler:
          anyOf:
          - $ref: '#/components/schemas/Sampler'
          - type: 'null'
        seed:
          type: integer
          title: Seed
        alpha:
          type: number
          title: Alpha
        qoicheck_version:
          type: string
          title: Qoicheck Version
        headline:
          anyOf:
          - type: string
          - type: 'null'
          title: Headline
          description: The answer in plain words
        meanings:
          anyOf:
          - items:
              $ref: '#/components/schemas/Meaning'
            type: array
          - type: 'null'
          title: Meanings
          description: Of the listed names
        populations:
          anyOf:
          - $ref: '#/components/schemas/Populations'
          - type: 'null'
          description: Names that are the `same`
        comparisons:
          items:
            $ref: '#/components/schemas/Comparison'
          type: array
          title: Comparisons
        tolerance:
          anyOf:
          - type: number
          - type: 'null'
          title: Tolerance
        confirmation:
          anyOf:
          - $ref: '#/components/schemas/Confirmation'
          - type: 'null'
          description: Null unless it went on
        detectable_gap:
          anyOf:
          - type: number
          - type: 'null'
          title: Detectable Gap
          description: The largest among the claims
        tuning:
          anyOf:
          - $ref: '#/components/schemas/Tuning'
          - type: 'null'
          description: What the pilots chose
        max_rank:
          type: integer
          title: Max Rank
      type: object
      required:
      - verdict
      - reason
      - warnings
      - unchecked
      - fits
      - engine
      - engine_version
      - sampler
      - seed
      - alpha
      - qoicheck_version
      - comparisons
      - detectable_gap
      - max_rank
      title: Result
      description: The result of a calibration check, or of an external one.
    Sampler:
      properties:
        engine:
          type: string
          enum:
          - auto
          - stanli
          - cmdstan
          - rejection
          title: Engine
          default: auto
        method:
          type: string
          enum:
          - nuts
          - laplace
          - pathfinder
          - advi
          title: Method
          default: nuts
        tune:
          type: boolean
          title: Tune
          description: False gives Stan's defaults
          default: true
        chains:
          type: integer
          minimum: 1.0
          title: Chains
          default: 1
        warmup:
          anyOf:
          - type: integer
            ge: 1
          - type: 'null'
          title: Warmup
        draws:
          anyOf:
          - type: integer
            ge: 1
          - type: 'null'
          title: Draws
          description: The fewest, for each chain
        adapt_delta:
          anyOf:
          - type: number
            exclusiveMaximum: 1.0
            exclusiveMinimum: 0.0
          - type: 'null'
          title: Adapt Delta
        max_treedepth:
          type: integer
          maximum: 20.0
          minimum: 1.0
          title: Max Treedepth
          default: 10
        metric:
          anyOf:
          - type: string
            enum:
            - diag_e
            - dense_e
            - unit_e
          - type: 'null'
          title: Metric
        timeout:
          anyOf:
          - type: number
            exclusiveMinimum: 0.0
          - type: 'null'
          title: Timeout
          description: 'Seconds for one replicate: 600, if the limit allows'
        digits:
          type: integer
          maximum: 15.0
          minimum: -15.0
          title: Digits
          description: Decimals that `rejection` matches
          default: 0
      additionalProperties: false
      type: object
      title: Sampler
      description: How each replicate is fitted.
    Sensitivity:
      properties:
        name:
          type: string
          title: Name
        element:
          anyOf:
          - type: string
          - type: 'null'
          title: Element
          description: An index such as `2,3`, or a `by=` label
        prior:
          anyOf:
          - type: number
          - type: 'null'
          title: Prior
          description: To all the top-level priors together
        likelihood:
          anyOf:
          - type: number
          - type: 'null'
          title: Likelihood
        priors:
          additionalProperties:
            anyOf:
            - type: number
            - type: 'null'
          type: object
          title: Priors
          description: To each of them alone
        sensitive_to:
          items:
            type: string
          type: array
          title: Sensitive To
          description: The priors that reach the threshold alone
        diagnosis:
          anyOf:
          - type: string
            enum:
            - conflict
            - strong_prior
          - type: 'null'
          title: Diagnosis
      type: object
      required:
      - name
      - element
      - prior
      - likelihood
      - priors
      - sensitive_to
      - diagnosis
      title: Sensitivity
    Standing:
      properties:
        id:
          type: string
          title: Id
        name:
          type: string
          title: Name
        elpd:
          type: number
          title: Elpd
        elpd_se:
          type: number
          title: Elpd Se
        p_loo:
          type: number
          title: P Loo
        elpd_diff:
          type: number
          title: Elpd Diff
          description: Against the best
        se_diff:
          type: number
          title: Se Diff
      type: object
      required:
      - id
      - name
      - elpd
      - elpd_se
      - p_loo
      - elpd_diff
      - se_diff
      title: Standing
    Statistic:
      properties:
        name:
          type: string
          title: Name
        element:
          anyOf:
          - type: string
          - type: 'null'
          title: Element
          description: An index such as `2,3`, or a `by=` label
        mean:
          anyOf:
          - type: number
          - type: 'null'
          title: Mean
        sd:
          anyOf:
          - type: number
          - type: 'null'
          title: Sd
        median:
          anyOf:
          - type: number
          - type: 'null'
          title: Median
        interval_90:
          prefixItems:
          - anyOf:
            - type: number
            - type: 'null'
          - anyOf:
            - type: number
            - type: 'null'
          type: array
          maxItems: 2
          minItems: 2
          title: Interval 90
        observed:
          anyOf:
          - type: number
          - type: 'null'
          title: Observed
          description: Its mean, if it reads parameters
        p_value:
          anyOf:
          - type: number
          - type: 'null'
          title: P Value
          description: P(replicated >= observed), with ties as half, and with the observed data counted
            in the nearer tail. In a divided check, the test that `p_values` are uniform
        p_values:
          items:
            type: number
          type: array
          title: P Values
          description: Of a divided check's blocks
          default: []
        p_adjusted:
          anyOf:
          - type: number
          - type: 'null'
          title: P Adjusted
          description: For both tails, after Holm's correction
        beyond_all:
          type: boolean
          title: Beyond All
          description: Whether it lies beyond every replicate
          default: false
        finding:
          anyOf:
          - type: string
            enum:
            - extreme
            - suspect
            - undefined
            - ok
            - weak
          - type: 'null'
          title: Finding
          description: Null without an observed value
        summary:
          type: string
          title: Summary
          default: ''
      type: object
      required:
      - name
      - element
      - mean
      - sd
      - median
      - interval_90
      title: Statistic
      description: 'A test statistic: its distribution over the replicated data, and its observed value.'
    Trial:
      properties:
        recipe:
          type: string
          title: Recipe
        cost:
          anyOf:
          - type: integer
          - type: 'null'
          title: Cost
          description: In gradients. Null if the recipe did not work
        draws:
          type: integer
          title: Draws
      type: object
      required:
      - recipe
      - cost
      - draws
      title: Trial
      description: What one of a pilot's chains says that its recipe needs to reach the ESS.
    Tuning:
      properties:
        recipe:
          type: string
          title: Recipe
        metric:
          type: string
          enum:
          - diag_e
          - dense_e
          - unit_e
          title: Metric
        warmup:
          type: integer
          title: Warmup
        draws:
          type: integer
          title: Draws
          description: To begin with. A fit takes more until it has its ESS
      type: object
      required:
      - recipe
      - metric
      - warmup
      - draws
      title: Tuning
      description: How the fits after the pilots warm up.
    Unchecked:
      properties:
        name:
          type: string
          title: Name
        reason:
          type: string
          title: Reason
      type: object
      required:
      - name
      - reason
      title: Unchecked
    ProblemDocument:
      properties:
        type:
          default: about:blank
          title: Type
          type: string
        title:
          title: Title
          type: string
        status:
          title: Status
          type: integer
        detail:
          title: Detail
          type: string
        errors:
          default: []
          items:
            $ref: '#/components/schemas/Problem'
          title: Errors
          type: array
      required:
      - title
      - status
      - detail
      title: ProblemDocument
      type: object
  securitySchemes:
    HTTPBearer:
      type: http
      scheme: bearer
