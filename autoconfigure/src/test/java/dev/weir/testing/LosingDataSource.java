package dev.weir.testing;

import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.jdbc.datasource.DelegatingDataSource;

/** A real database behind a network that can lose the reply to a commit. */
public final class LosingDataSource extends DelegatingDataSource {

    private final ThreadLocal<Boolean> losesNext = ThreadLocal.withInitial(() -> false);

    public LosingDataSource(DataSource real) {
        super(real);
    }

    /** This thread's next commit succeeds, and then throws. */
    public void loseNextCommitsReply() {
        losesNext.set(true);
    }

    @Override
    public Connection getConnection() throws SQLException {
        ProxyFactory connection = new ProxyFactory(super.getConnection());
        connection.setInterfaces(Connection.class);
        connection.addAdvice((MethodInterceptor) call -> {
            Object result = call.proceed();
            if (call.getMethod().getName().equals("commit") && losesNext.get()) {
                losesNext.set(false);
                throw new SQLException("The connection was lost", "08006");
            }
            return result;
        });
        return (Connection) connection.getProxy();
    }
}
