# Runs the Oracle and Db2 tests against real servers, in containers.
#
# THIS WORKFLOW HAS NEVER RUN. It was written where there is no Docker, and only actionlint has read
# it. Expect the first run to fail, in tests whose own SQL suits only the emulators as well as in the
# product.
#
# Start it by hand. Doing so accepts the licences of Oracle Database Free and Db2 Community Edition.
# The passwords below belong to containers that last for one job.
name: Real servers

on: workflow_dispatch

permissions:
  contents: read

env:
  # With CI=true, scripts/test insists on Chromium and the emulators, which these jobs do not need.
  TEST: env CI=false scripts/test --every-pair -ra

jobs:
  oracle:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    services:
      oracle:
        image: gvenzl/oracle-free:23
        env:
          ORACLE_PASSWORD: scratch
        ports: ["127.0.0.1:1521:1521"]
        options: --health-cmd healthcheck.sh --health-interval 10s --health-retries 60
    env:
      REPL_TEST_ORACLE: tester/scratch@127.0.0.1:1521/FREEPDB1
    steps:
      - uses: actions/checkout@v4
      - name: Make an account that may grant what the tests grant
        env:
          CONTAINER: ${{ job.services.oracle.id }}
        run: |
          docker exec -i "$CONTAINER" sqlplus -S / as sysdba <<'SQL'
          WHENEVER SQLERROR EXIT FAILURE
          ALTER SESSION SET container = FREEPDB1;
          CREATE USER tester IDENTIFIED BY scratch;
          GRANT DBA TO tester;
          GRANT EXEMPT REDACTION POLICY, EXEMPT ACCESS POLICY TO tester WITH ADMIN OPTION;
          GRANT SELECT ON v_$database TO tester WITH GRANT OPTION;
          GRANT SELECT ON dba_constraints TO tester WITH GRANT OPTION;
          GRANT SELECT ON dba_triggers TO tester WITH GRANT OPTION;
          GRANT SELECT ON redaction_columns TO tester WITH GRANT OPTION;
          GRANT SELECT ON v_$mystat TO PUBLIC;
          GRANT SELECT ON v_$statname TO PUBLIC;
          SQL
      - run: $TEST -k "oracle and not db2"

  db2:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    env:
      REPL_TEST_DB2: db2inst1/scratch1@127.0.0.1:50000/testdb
    steps:
      - uses: actions/checkout@v4
      - name: Start Db2
        timeout-minutes: 30
        run: |
          docker run --detach --name db2 --privileged --publish 127.0.0.1:50000:50000 \
            --env LICENSE=accept --env DB2INST1_PASSWORD=scratch1 --env DBNAME=testdb \
            --env ARCHIVE_LOGS=false icr.io/db2_community/db2:11.5.9.0
          until docker logs db2 2>&1 | grep "Setup has completed"; do sleep 10; done
      - run: $TEST -k "db2 and not oracle and not zos"
