// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

/// Logs and counts deposits as Circle's RefundProtocol does. It holds no token: `owed` is the truth that tests compare with.
contract Escrow {
    event PaymentCreated(uint256 indexed id, address indexed to, uint256 amount, uint256 release, address indexed refundTo);
    event Withdrawal(address indexed to, uint256 amount);
    event Refund(uint256 indexed id, address indexed refundTo, uint256 amount);
    event Unrelated(uint256 amount);

    struct Deposit {
        address to;
        address from;
        uint256 amount;
    }

    Deposit[] deposits;
    uint256 public owed;

    function nonce() external view returns (uint256) {
        return deposits.length;
    }

    function deposit(address to, uint256 amount, address from) external {
        emit PaymentCreated(deposits.length, to, amount, block.timestamp, from);
        emit Unrelated(amount);
        deposits.push(Deposit(to, from, amount));
        owed += amount;
    }

    /// Several withdrawals in one transaction, as a smart account's batch makes them.
    function release(address to, uint256[] calldata amounts) external {
        for (uint256 at = 0; at < amounts.length; at++) {
            owed -= amounts[at];
            emit Withdrawal(to, amounts[at]);
        }
    }

    function giveBack(uint256 id) external {
        owed -= deposits[id].amount;
        emit Refund(id, deposits[id].from, deposits[id].amount);
    }
}
