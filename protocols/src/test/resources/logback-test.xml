<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %level %logger{20}: %msg%n%ex{3}</pattern>
    </encoder>
  </appender>
  <!-- It warns of Gateway's own annotations, at each start and refresh. -->
  <logger name="org.hibernate.validator" level="ERROR"/>
  <root level="WARN">
    <appender-ref ref="console"/>
  </root>
</configuration>
