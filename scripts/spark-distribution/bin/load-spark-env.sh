# Activates the environment that this file is installed in, and points SPARK_HOME at the real Spark.
# See ../assembly/README.md.

environment_bin=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/../.." && pwd)

# PATH, not PYSPARK_PYTHON: that would send this machine's path to a cluster's executors.
export PATH=$environment_bin:$PATH

# The Java that scripts/test installs beside .venv on a machine that has none.
checkout=${environment_bin%/*/*}
if [[ -z ${JAVA_HOME:-} && -x $checkout/.java/bin/java ]]; then
    export JAVA_HOME=$checkout/.java
fi

# The driver's Python chooses the Spark, as it does in PySpark's own scripts.
driver_python=${PYSPARK_DRIVER_PYTHON:-${PYSPARK_PYTHON:-python3}}
unset SPARK_HOME
SPARK_HOME=$(PYTHONWARNINGS=ignore "$driver_python" -m pyspark.find_spark_home) || exit
export SPARK_HOME
source "$SPARK_HOME/bin/load-spark-env.sh"
