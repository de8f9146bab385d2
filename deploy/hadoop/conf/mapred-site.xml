<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <property><name>mapreduce.framework.name</name><value>yarn</value></property>
  <property><name>mapreduce.application.classpath</name><value>@CLASSPATH@</value></property>
  <property><name>mapreduce.jobhistory.address</name><value>localhost:10020</value></property>
  <property>
    <name>mapreduce.jobhistory.webapp.address</name>
    <value>localhost:19888</value>
  </property>
  <property><name>mapreduce.client.submit.file.replication</name><value>1</value></property>

  <!-- The admin options apply beside a job's own. -->
  <property><name>mapreduce.admin.map.child.java.opts</name><value>@JAVA_OPTIONS@</value></property>
  <property>
    <name>mapreduce.admin.reduce.child.java.opts</name>
    <value>@JAVA_OPTIONS@</value>
  </property>
  <property>
    <name>yarn.app.mapreduce.am.admin-command-opts</name>
    <value>@JAVA_OPTIONS@</value>
  </property>
  <property><name>yarn.app.mapreduce.am.command-opts</name><value>-Xmx384m</value></property>
  <property><name>yarn.app.mapreduce.am.resource.mb</name><value>768</value></property>

  <!-- The defaults suit thousands of nodes, and cost seconds at every turn. -->
  <property>
    <name>yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms</name>
    <value>100</value>
  </property>
  <property><name>mapreduce.client.completion.pollinterval</name><value>100</value></property>
  <property><name>mapreduce.client.progressmonitor.pollinterval</name><value>100</value></property>
</configuration>
